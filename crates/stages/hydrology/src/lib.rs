//! What water does to the ground. A pipeline uses the stages in this order, with `Drainage` in place of the first two if it likes:
//!
//! | Module | Stage | Works on | Does |
//! | --- | --- | --- | --- |
//! | `erosion` | `Erosion` | a region | cuts valleys, and lays sediment in them |
//! | `rivers` | `Rivers` | a region | finds rivers and lakes, as paths |
//! | `drainage` | `Drainage` | tiles | does both, in a world of any size |
//! | `gullies` | `Gullies` | any area | adds the relief that is finer than erosion's grid |
//! | `water` | `Water` | any area | carves the rivers into the final ground |
//!
//! Flow routing is in `ecotone-drainage`. A constant that gives no source or reason was tuned by eye.

mod beds;
mod drainage;
mod erosion;
mod gullies;
mod progress;
mod rivers;
mod soil;
mod water;

ecotone_core::register_stage!(replaceable: drainage::Drainage, erosion::Erosion, gullies::Gullies, rivers::Rivers, water::Water);
