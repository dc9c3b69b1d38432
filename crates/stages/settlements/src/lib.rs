//! What people build: places, the roads between them, and the earthworks under both.

mod earthworks;
mod places;
mod roads;
