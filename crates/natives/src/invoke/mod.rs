//! The natives of `java.lang.invoke`. Calls through method handles are the interpreter's and the compiler's work.

mod call_site;
mod listing;
pub(crate) mod member_name;
