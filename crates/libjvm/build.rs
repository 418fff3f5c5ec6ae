//! Names the library as the JDK's own libraries ask for it.

fn main() {
    // The cache tells builds apart by their identifier. A VM's threads outlive any `dlclose`.
    println!("cargo:rustc-link-arg-cdylib=-Wl,-soname,libjvm.so,--build-id,-z,nodelete");
    println!("cargo:rerun-if-changed=build.rs");
}
