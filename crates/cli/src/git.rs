//! Reads git's URLs and its own files, without the `git` program. The build script shares this module.

/// The user name of git hosts that are reached by ssh.
const SSH_USER: &str = "git";

/// A URL of the form `scheme://user:password@host/path`.
struct Url<'a> {
    scheme: &'a str,
    user: Option<&'a str>,
    /// With its port, if it has one.
    host: &'a str,
    path: &'a str,
}

impl<'a> Url<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://")?;
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        Some(match authority.rsplit_once('@') {
            Some((login, host)) => Self { scheme, user: login.split(':').next(), host, path },
            None => Self { scheme, user: None, host: authority, path },
        })
    }

    /// Only ssh keeps its user, since over https a token can stand in the user's place.
    fn without_credentials(&self) -> String {
        let Self { scheme, user, host, path } = self;
        match user.filter(|_| scheme.eq_ignore_ascii_case("ssh")) {
            Some(user) => format!("{scheme}://{user}@{host}{path}"),
            None => format!("{scheme}://{host}{path}"),
        }
    }

    /// What tells one repository from another. The `git` program drops a last `/` and `.git` from what it records.
    fn identity(&self) -> (String, &str) {
        let server = format!("{}://{}", self.scheme, self.host).to_lowercase();
        (server, self.path.trim_end_matches('/').trim_end_matches(".git"))
    }
}

/// A URL that is safe to write into a file that others read.
pub(crate) fn without_credentials(url: &str) -> String {
    Url::parse(url).map_or_else(|| url.to_owned(), |url| url.without_credentials())
}

/// Whether two URLs differ only in their logins and in how their paths end.
pub(crate) fn is_same_repository(a: &str, b: &str) -> bool {
    Url::parse(a).zip(Url::parse(b)).is_some_and(|(a, b)| a.identity() == b.identity())
}

/// The URL that the text of a `FETCH_HEAD` file names, without credentials.
///
/// A line is a commit, a flag and a source, between tabs. The source is `URL`, or such as `branch 'main' of URL`.
#[cfg_attr(not(test), allow(dead_code, reason = "the build script uses it"))]
pub(crate) fn fetched_url(fetch_head: &str) -> Option<String> {
    let source = fetch_head.lines().next()?.splitn(3, '\t').nth(2)?;
    let text = source.split_once("' of ").map_or(source, |(_, url)| url);
    // An `insteadOf` rule may have made it `host:path`, which is ssh in a form that cargo does not take.
    let text = match text.split_once(':') {
        Some((host, path)) if !path.starts_with("//") && host.len() > 1 && !host.contains('/') => {
            format!("ssh://{host}/{}", path.trim_start_matches('/'))
        }
        _ => text.to_owned(),
    };
    let mut url = Url::parse(&text)?;
    // Git leaves the user out of this file, and ssh would then log in with the local one.
    url.user = url.user.or(Some(SSH_USER));
    Some(url.without_credentials())
}

/// The full hash of the commit that is checked out. `read` gives the text of a file in the `.git` folder.
#[cfg_attr(not(test), allow(dead_code, reason = "the build script uses it"))]
pub(crate) fn head_commit(read: impl Fn(&str) -> Option<String>) -> Option<String> {
    let head = read("HEAD")?;
    let commit = match head.trim().strip_prefix("ref: ") {
        Some(branch) => read(branch).or_else(|| {
            let packed = read("packed-refs")?;
            let (commit, _) =
                packed.lines().filter_map(|line| line.split_once(' ')).find(|(_, name)| *name == branch)?;
            Some(commit.to_owned())
        })?,
        None => head,
    };
    let commit = commit.trim();
    // SHA-1 or SHA-256.
    let is_hash = [40, 64].contains(&commit.len()) && commit.bytes().all(|digit| digit.is_ascii_hexdigit());
    is_hash.then(|| commit.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    const COMMIT: &str = "9f836ea42af447b39f61e931630de169321caea3";

    #[test]
    fn each_form_of_fetch_head_gives_a_url_that_cargo_takes() {
        for (line, url) in [
            ("\thttps://example.com/a/b.git", Some("https://example.com/a/b.git")),
            ("\tbranch 'side' of file:///my repo", Some("file:///my repo")),
            ("not-for-merge\ttag 'v1' of https://example.com/b", Some("https://example.com/b")),
            ("\t'refs/pull/1/head' of https://example.com/b", Some("https://example.com/b")),
            ("\thttps://me:secret@example.com/b", Some("https://example.com/b")),
            ("\tssh://example.com:2222/b", Some("ssh://git@example.com:2222/b")),
            ("\tssh://me@example.com/b", Some("ssh://me@example.com/b")),
            ("\texample.com:a/b", Some("ssh://git@example.com/a/b")),
            ("\t/srv/b", None),
            ("\tC:/srv/b", None),
            ("", None),
        ] {
            assert_eq!(fetched_url(&format!("{COMMIT}\t{line}\n")).as_deref(), url, "{line}");
        }
        assert_eq!(fetched_url(""), None);
    }

    #[test]
    fn credentials_go_and_the_user_of_ssh_stays() {
        for (url, safe) in [
            ("https://me:s@cret@example.com/b", "https://example.com/b"),
            ("https://token@example.com/b", "https://example.com/b"),
            ("https://example.com/@me/b", "https://example.com/@me/b"),
            ("ssh://git@example.com/b", "ssh://git@example.com/b"),
            ("ssh://git:secret@example.com/b", "ssh://git@example.com/b"),
        ] {
            assert_eq!(without_credentials(url), safe);
        }
    }

    #[test]
    fn a_repository_is_the_same_whatever_its_login_and_ending() {
        assert!(is_same_repository("https://me:secret@Example.com/b.git/", "https://example.com/b"));
        assert!(!is_same_repository("https://example.com/fork/b", "https://example.com/b"));
    }

    #[test]
    fn the_head_may_be_detached_loose_or_packed() {
        let head = |files: &[(&str, &str)]| {
            head_commit(|name| files.iter().find(|file| file.0 == name).map(|file| format!("{}\n", file.1)))
        };
        let on_main = ("HEAD", "ref: refs/heads/main");
        let packed = format!("# pack-refs with: peeled\n{COMMIT} refs/heads/main");
        assert_eq!(head(&[("HEAD", COMMIT)]).as_deref(), Some(COMMIT));
        assert_eq!(head(&[on_main, ("refs/heads/main", COMMIT)]).as_deref(), Some(COMMIT));
        assert_eq!(head(&[on_main, ("packed-refs", &packed)]).as_deref(), Some(COMMIT));
        assert_eq!(head(&[on_main]), None);
        assert_eq!(head(&[("HEAD", "9f836ea")]), None);
    }
}
