//! Selecting cases by name.

use crate::mode::Mode;

/// Whether the case `PROGRAM::JDK::MODE` matches every filter.
///
/// Commas separate a filter's alternatives. A mode's name selects just that mode; anything else is a substring.
pub fn selects(filters: &[String], case: &str) -> bool {
    let matches = |term: &str| {
        if Mode::named(term).is_ok() { case.rsplit("::").next() == Some(term) } else { case.contains(term) }
    };
    filters.iter().all(|filter| filter.split(',').any(matches))
}

#[cfg(test)]
mod tests {
    #[test]
    fn filters_intersect_and_commas_unite() {
        let selects = |filters: &str| {
            super::selects(&filters.split_whitespace().map(String::from).collect::<Vec<_>>(), "Osr::jdk25::compile-gc")
        };
        assert!(selects("") && selects("Osr jdk25") && selects("Arrays,Os xint,compile-gc"));
        assert!(!selects("Osr jdk17") && !selects("gc") && !selects("compile"));
    }
}
