//! What `#[native]` derives from a signature.

use siphon_jni::{DECLARATIONS, native};
use siphon_method_area::Class;
use siphon_runtime::{Cx, Handle, Thrown};

#[native(static "Sample.make", "Sample.make0", export = "Sample_Make", export_with_class = "Sample_Make0")]
fn make<'s>(cx: &mut Cx<'s>, class: &'static Class, _: i64, _: Option<Handle>) -> Result<Handle<'s>, Thrown> {
    Ok(cx.mirror(class))
}

#[native(export_without_env = "Sample_Poll")]
fn poll(cx: &mut Cx) {
    cx.poll();
}

macro_rules! identities {
    ($($function:ident $type:ty),*) => {$(
        #[native(concat!("Sample.", "identity"), export = concat!("Sample_", stringify!($function)))]
        fn $function(_: &Cx, _: Handle<'_>, value: $type) -> $type {
            value
        }
    )*};
}

identities!(boolean bool, double f64);

fn count(name: &str, descriptor: &str, is_static: bool) -> usize {
    DECLARATIONS
        .iter()
        .filter(|found| found.matches("Sample".into(), name.into(), descriptor.into(), is_static))
        .count()
}

#[test]
fn each_name_is_declared_with_the_erased_descriptor() {
    for name in ["make", "make0"] {
        assert_eq!(count(name, "(Ljava/lang/Class;J[I)Ljava/lang/Object;", true), 1);
        assert_eq!(count(name, "(Ljava/lang/Class;I[I)Ljava/lang/Object;", true), 0);
        assert_eq!(count(name, "(J[I)Ljava/lang/Object;", false), 0);
    }
}

#[test]
fn types_choose_among_overloads() {
    let counts = ["(Z)Z", "(D)D", "(D)V", "(I)I"].map(|descriptor| count("identity", descriptor, false));
    assert_eq!(counts, [1, 1, 0, 0]);
}
