//! The time of year.

use ecotone::{Colour, Rect, Request, Seasons};

use crate::make;
use crate::underground::DEEP;

fn seasons() -> Seasons {
    make(DEEP, Request::area(Rect::new(0.0, 0.0, 1.0, 1.0)).only(["seasons"]))
        .get::<Seasons>("seasons")
        .unwrap()
        .clone()
}

#[test]
fn a_misspelt_flower_is_refused() {
    crate::assert_refused(
        &DEEP.replace(r#"{"grass": (0.2"#, r#"{"gras": (0.2"#),
        &["biome `lea`", "`gras`", "mean `grass`"],
    );
}

#[test]
fn leaves_snow_and_flowers_follow_the_year() {
    let (seasons, green) = (seasons(), Colour([40, 120, 40]));
    let [winter, spring, summer, autumn] = [0.0, 0.31, 0.5, 0.79].map(|time| seasons.state("lea", 0, time));
    assert_eq!([&winter, &spring, &summer, &autumn].map(|it| it.leaf_fall), [1.0, 0.0, 0.0, 0.0]);
    assert_eq!((winter.snow_line, summer.snow_line), (Some(0.0), Some(900.0)));
    assert!(summer.tint(green) == green && autumn.tint(green).0[0] > 170 && spring.tint(green).0[1] > 170);
    assert!(
        winter.shows("snowdrop")
            && !winter.shows("grass")
            && summer.shows("grass")
            && !summer.shows("snowdrop")
    );
    assert!(winter.shows("oak") && (seasons.state("lea", 0, 0.85).leaf_fall - 0.5).abs() < 1e-3);
    assert_eq!(seasons.state("lea", 5, -2.25), seasons.state("lea", 5, 0.75));

    let evergreen = seasons.state("fell", 0, 0.0);
    assert_eq!((evergreen.leaf_fall, evergreen.tint(green), evergreen.snow_line), (0.0, green, None));
    assert_eq!(seasons.state("karst", 0, 0.0).leaf_fall, 1.0);
}

#[test]
fn each_instance_has_its_own_state_and_none_jumps() {
    let seasons = seasons();
    let [a, b] = [1, 2].map(|id| seasons.state("lea", id, 0.85));
    assert!(a.leaf_fall != b.leaf_fall && a.foliage != b.foliage);
    let year: Vec<_> = (0..=730).map(|step| seasons.state("lea", 1, f64::from(step) / 730.0)).collect();
    for pair in year.windows(2) {
        let [a, b] = [0, 1].map(|at| pair[at].tint(Colour([40, 120, 40])).0[0]);
        assert!(
            (pair[0].leaf_fall - pair[1].leaf_fall).abs() < 0.04
                && (a.abs_diff(b) < 6 || pair[0].leaf_fall == 1.0)
        );
    }
}
