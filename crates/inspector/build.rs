//! Lists the page's modules and style sheets, so that the binary embeds whatever `page` holds.

use std::path::Path;
use std::{env, fs};

use walkdir::WalkDir;

fn main() {
    println!("cargo::rerun-if-changed=page");
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("page");
    let mut table = String::from("&[");
    for entry in WalkDir::new(&page).sort_by_file_name() {
        let path = entry.expect("the page can be read").into_path();
        if path.extension().is_some_and(|extension| extension == "js" || extension == "css") {
            let name = path.strip_prefix(&page).expect("the walk stays in the page");
            table += &format!("({name:?}, include_str!({path:?})),");
        }
    }
    let output = Path::new(&env::var("OUT_DIR").expect("Cargo sets it")).join("page.rs");
    fs::write(output, table + "]").expect("the table can be written");
}
