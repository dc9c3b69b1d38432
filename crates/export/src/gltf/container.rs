//! A GLB file in the making: its lists of JSON and its binary chunk, which wait on disk once they are large.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Seek, Write};

use ecotone_engine::{Error, Result};
use serde_json::{Value, json};
use tempfile::SpooledTempFile;

use crate::out::{GLB_TOO_LARGE, OutputFolder};

/// Each method that adds something returns its number. A failure of the disk is kept until [`Glb::check`].
pub(crate) struct Glb<'a> {
    /// `None` for a trial, which is never written.
    out: Option<&'a OutputFolder>,
    binary: Spool,
    /// The top-level arrays by name: how many each holds, and its text between the brackets.
    lists: BTreeMap<&'static str, (usize, Spool)>,
    /// The nodes that the scene does not list, since others hold them.
    nested: Vec<bool>,
    /// None is marked as required, since some readers would then refuse the whole file.
    pub(crate) extensions: BTreeSet<String>,
}

struct Spool {
    writer: BufWriter<SpooledTempFile>,
    length: u64,
    failure: Option<io::Error>,
}

impl Spool {
    fn new(out: Option<&OutputFolder>) -> Self {
        let file = out.map_or_else(|| SpooledTempFile::new(usize::MAX), OutputFolder::spool);
        Self { writer: BufWriter::new(file), length: 0, failure: None }
    }

    fn add(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        self.failure = self.failure.take().or_else(|| self.writer.write_all(bytes).err());
    }

    fn copy_to(mut self, file: &mut impl Write) -> io::Result<()> {
        self.writer.rewind()?;
        io::copy(self.writer.get_mut(), file).map(drop)
    }
}

impl<'a> Glb<'a> {
    pub(crate) fn new(out: &'a OutputFolder) -> Self {
        Self { out: Some(out), binary: Spool::new(Some(out)), ..Self::trial() }
    }

    /// One to try a user's model in.
    pub(crate) fn trial() -> Self {
        let (lists, nested, extensions) = Default::default();
        Self { out: None, binary: Spool::new(None), lists, nested, extensions }
    }

    pub(crate) fn count(&self, list: &str) -> usize {
        self.lists.get(list).map_or(0, |(count, _)| *count)
    }

    pub(crate) fn push(&mut self, list: &'static str, value: Value) -> usize {
        let (count, text) = self.lists.entry(list).or_insert_with(|| (0, Spool::new(self.out)));
        text.add(format!("{}{value}", if *count > 0 { "," } else { "" }).as_bytes());
        *count += 1;
        *count - 1
    }

    /// Keeps nodes out of the scene's own list.
    pub(super) fn nest(&mut self, nodes: &[usize]) {
        self.nested.resize(self.count("nodes"), false);
        nodes.iter().for_each(|node| self.nested[*node] = true);
    }

    pub(super) fn view(&mut self, bytes: impl Iterator<Item = u8>, target: Option<u32>) -> usize {
        let mut bytes: Vec<u8> = bytes.collect();
        let mut view = json!({"buffer": 0, "byteOffset": self.binary.length, "byteLength": bytes.len()});
        target.into_iter().for_each(|target| view["target"] = target.into());
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        self.binary.add(&bytes);
        self.push("bufferViews", view)
    }

    /// Fails if it can no longer be written.
    pub(crate) fn check(&self) -> Result<()> {
        let spools = || self.lists.values().map(|(_, text)| text).chain([&self.binary]);
        match spools().find_map(|spool| spool.failure.as_ref()).zip(self.out) {
            Some((failure, out)) => Err(out.error(failure)),
            None => length_of(spools().map(|spool| spool.length).sum()).map(drop),
        }
    }

    pub(crate) fn write(mut self, out: &OutputFolder, name: &str) -> Result<()> {
        // Some readers refuse a scene with no node.
        if self.count("nodes") == 0 {
            self.push("nodes", json!({"name": "nothing"}));
        }
        self.nest(&[]);
        let roots: Vec<usize> = (0..self.nested.len()).filter(|node| !self.nested[*node]).collect();
        self.push("scenes", json!({"nodes": roots}));
        if self.binary.length > 0 {
            self.push("buffers", json!({"byteLength": self.binary.length}));
        }
        for extension in std::mem::take(&mut self.extensions) {
            self.push("extensionsUsed", extension.into());
        }
        self.check()?;

        let head = r#"{"asset":{"generator":"Ecotone","version":"2.0"},"scene":0"#;
        let opening = |list: &str| format!(r#","{list}":["#);
        let lists = self.lists.iter().map(|(list, (_, text))| opening(list).len() as u64 + text.length + 1);
        let unpadded = head.len() as u64 + lists.sum::<u64>() + 1;
        let text = unpadded.next_multiple_of(4);
        let binary = self.binary.length;
        let whole = length_of(20 + text + if binary > 0 { 8 + binary } else { 0 })?;
        out.write_with(name, |file| {
            let mut file = BufWriter::new(file);
            let header =
                [*b"glTF", 2_u32.to_le_bytes(), whole.to_le_bytes(), (text as u32).to_le_bytes(), *b"JSON"];
            file.write_all(header.as_flattened())?;
            file.write_all(head.as_bytes())?;
            for (list, (_, items)) in self.lists {
                file.write_all(opening(list).as_bytes())?;
                items.copy_to(&mut file)?;
                file.write_all(b"]")?;
            }
            file.write_all(&b"}   "[..=(text - unpadded) as usize])?;
            if binary > 0 {
                file.write_all([(binary as u32).to_le_bytes(), *b"BIN\0"].as_flattened())?;
                self.binary.copy_to(&mut file)?;
            }
            file.flush()
        })
    }
}

fn length_of(bytes: u64) -> Result<u32> {
    u32::try_from(bytes).map_err(|_| Error::Request(GLB_TOO_LARGE.to_owned()))
}
