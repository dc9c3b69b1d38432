//! What water does to the ground. A pipeline uses the four stages in this order:
//!
//! | Module | Stage | Works on | Does |
//! | --- | --- | --- | --- |
//! | `erosion` | `Erosion` | a region | cuts valleys, and lays sediment in them |
//! | `rivers` | `Rivers` | a region | finds rivers and lakes, as paths |
//! | `gullies` | `Gullies` | any area | adds the relief that is finer than erosion's grid |
//! | `water` | `Water` | any area | carves the rivers into the final ground |
//!
//! Flow routing is in `ecotone-drainage`. A constant that gives no source or reason was tuned by eye.

mod erosion;
mod gullies;
mod progress;
mod rivers;
mod water;

ecotone_core::register_stage!(replaceable: erosion::Erosion, gullies::Gullies, rivers::Rivers, water::Water);
