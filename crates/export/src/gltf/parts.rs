//! What a node of a user's model is for, by the names that artists give for Unity, Unreal and Godot.

/// It holds for the node's children too, unless their own names say otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Part {
    /// Its level of detail. Without one, it is in every level.
    pub(super) level: Option<usize>,
    pub(super) collides: bool,
    pub(super) is_hidden: bool,
}

impl Part {
    pub(super) fn of_child(self, name: &str) -> Self {
        let name = name.to_lowercase();
        // Blender numbers a copy, as in `trunk.001`.
        let is_number = |text: &str| text.parse::<usize>().is_ok();
        let name = name.rsplit_once('.').filter(|(_, copy)| is_number(copy)).map_or(&*name, |(name, _)| name);
        let last_word = name.rsplit(['_', '-', ' ', '.']).next().unwrap_or(name);
        let is_marked = |marks: [&str; 2]| marks.iter().any(|mark| name.ends_with(mark));
        let is_collider = ["colonly", "convcolonly"].contains(&last_word)
            || ["ucx_", "ubx_", "usp_", "ucp_"].iter().any(|mark| name.starts_with(mark));
        Self {
            level: last_word.strip_prefix("lod").and_then(|level| level.parse().ok()).or(self.level),
            collides: self.collides || is_collider || is_marked(["-col", "-convcol"]),
            is_hidden: self.is_hidden || is_collider,
        }
    }
}
