//! Creating classes (JVMS 5.3) and initialising them (JVMS 5.5).

mod defining;
pub(crate) mod image;
mod initialization;
mod loading;
mod mirror;
mod modules;

pub use defining::{Definition, Hidden};
pub use image::ImageError;
pub use modules::ModuleDefinition;
