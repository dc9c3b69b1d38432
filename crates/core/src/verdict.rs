//! Rules that are written once, and both place things and say why a spot has none.
//!
//! A second copy of the rules for `probe` would drift from the first. So a rule is a function that is generic over a
//! [`Judge`], and tells it what share of the spots it leaves. The compiler makes two functions of it:
//!
//! | Judge | Runs | At a refusal | Its words |
//! | --- | --- | --- | --- |
//! | [`Placing`] | for every candidate of a world | stops, through `?` | are never formatted |
//! | [`Verdict`] | for one probed spot | goes on, to find every reason | are kept |

use std::fmt;

/// A note never rounds its share to none or to all, which would read as a refusal or as nothing to note.
const NOTED_PERCENT: [f32; 2] = [1.0, 99.0];

/// Who a placing rule reports to: [`Placing`] while a world is made, or a [`Verdict`] while a spot is probed.
///
/// ```
/// use ecotone_core::{Judge, Placing, Range, Verdict};
///
/// fn rules(depth: f64, judge: &mut impl Judge) -> Option<()> {
///     let depths = Range::new(0.0, 2.0);
///     judge.require(depths.contains(depth), || format!("depth {}", depths.missed_by(depth, " m")))
/// }
///
/// assert!(rules(3.0, &mut Placing).is_none());
/// assert_eq!(Verdict::of("reed", |verdict| rules(3.0, verdict)).to_string(), "reed: depth 3 m is over 2 m");
/// ```
pub trait Judge {
    /// Whether it asks about a spot. Then no rule stops the rest, so that all are heard.
    const ASKS: bool;

    /// Is told that a rule leaves this share of the spots here. `why` is called only if that is under 1.
    fn hear(&mut self, share: f32, why: impl FnOnce() -> String);

    /// `None` if a rule does not hold and the rest can be skipped. Use it after [`Judge::hear`], which gives the reason.
    #[inline(always)]
    fn pass(&self, holds: bool) -> Option<()> {
        (holds || Self::ASKS).then_some(())
    }

    /// A rule that holds or does not.
    #[inline(always)]
    fn require(&mut self, holds: bool, why: impl FnOnce() -> String) -> Option<()> {
        self.hear(holds.into(), why);
        self.pass(holds)
    }

    /// A rule that leaves a share of the spots: those whose `random`, from 0 to 1, is under it.
    #[inline(always)]
    fn draw(&mut self, random: f32, share: f32, why: impl FnOnce() -> String) -> Option<()> {
        self.hear(share, why);
        self.pass(random < share)
    }
}

/// The [`Judge`] that stops at the first refusal, and costs nothing.
#[derive(Clone, Copy, Debug)]
pub struct Placing;

impl Judge for Placing {
    const ASKS: bool = false;

    #[inline(always)]
    fn hear(&mut self, _: f32, _: impl FnOnce() -> String) {}
}

/// Why one kind can or cannot stand at a spot.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The kind's name.
    pub kind: String,
    /// The rules that forbid it. It can stand there if there are none.
    pub refusals: Vec<String>,
    /// What makes it rarer there, or has taken its room.
    pub notes: Vec<String>,
    /// Whether it belongs to other biomes than those at the spot, so that no other rule was heard.
    pub is_foreign: bool,
}

impl Verdict {
    /// What some rules have to say of a kind.
    pub fn of<T>(kind: &str, rules: impl FnOnce(&mut Self) -> T) -> Self {
        let mut verdict = Self { kind: kind.to_owned(), ..Self::default() };
        rules(&mut verdict);
        verdict
    }

    /// Whether no rule forbids it.
    pub fn can_stand(&self) -> bool {
        self.refusals.is_empty()
    }
}

impl Judge for Verdict {
    const ASKS: bool = true;

    fn hear(&mut self, share: f32, why: impl FnOnce() -> String) {
        if share <= 0.0 {
            add_once(&mut self.refusals, why());
        } else if share < 1.0 {
            let [least, most] = NOTED_PERCENT;
            let percent = (100.0 * share).clamp(least, most);
            add_once(&mut self.notes, format!("{} ({percent:.0}% left)", why()));
        }
    }
}

/// One rule may be heard several times for a kind, as for each biome that lists it.
fn add_once(reasons: &mut Vec<String>, reason: String) {
    if !reasons.contains(&reason) {
        reasons.push(reason);
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.can_stand() {
            return write!(f, "{}: {}", self.kind, self.refusals.join("; "));
        }
        write!(f, "{}: can stand here", self.kind)?;
        self.notes.iter().try_for_each(|note| write!(f, "; {note}"))
    }
}
