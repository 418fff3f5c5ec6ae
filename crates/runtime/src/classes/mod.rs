//! Creating classes (JVMS 5.3), linking them (JVMS 5.4) and initialising them (JVMS 5.5).

mod constraints;
mod defining;
pub(crate) mod image;
mod initialization;
mod loading;
mod mirror;
mod modules;
mod unloading;
pub(crate) mod verification;

pub use defining::{Definition, Hidden};
pub use image::ImageError;
pub use modules::ModuleDefinition;
pub(crate) use unloading::Permission;
pub use unloading::keep_classes_loaded;
