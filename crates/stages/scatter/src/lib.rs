//! Scattering for anything that is not a rock, a tree or ground cover: items of any kind, and herds of animals.

mod fauna;
mod scatter;
