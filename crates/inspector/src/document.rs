//! The page as one HTML document that needs nothing else, whether it is served or saved.
//!
//! An import map names each module by a `data:` URL. What the page is to show comes last, as JSON.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value, json};

/// Each module and style sheet, by its path in `page`.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/page.rs"));

pub const CLOSING: &str = "</script>\n</body>\n</html>\n";

/// Everything before the JSON.
pub fn opening() -> String {
    let of_type = |extension| FILES.iter().filter(move |(name, _)| name.ends_with(extension));
    let url = |text| Value::from(format!("data:text/javascript;charset=utf-8;base64,{}", STANDARD.encode(text)));
    let imports: Map<_, _> = of_type(".js").map(|(name, text)| (format!("siphon/{name}"), url(text))).collect();
    let styles: String = of_type(".css").map(|&(_, text)| text).collect();
    include_str!("../page/index.html")
        .replace("/* styles */", &styles)
        .replace("{ \"imports\": {} }", &json!({ "imports": imports }).to_string())
}

pub fn whole(contents: &Value) -> String {
    opening() + &embeddable(contents) + CLOSING
}

/// JSON that cannot end the element that holds it. A `<` occurs only within strings, where an escape means the same.
pub fn embeddable(value: &Value) -> String {
    value.to_string().replace('<', "\\u003c")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn embedded_text_keeps_its_meaning_and_has_no_markup() {
        let value = json!({ "<!--": "\\</script><script>" });
        assert!(!embeddable(&value).contains('<'));
        assert_eq!(serde_json::from_str::<Value>(&embeddable(&value)).unwrap(), value);
    }
}
