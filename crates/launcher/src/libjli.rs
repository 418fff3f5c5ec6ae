//! Driving the JDK's launcher library.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{NonNull, null};

use siphon_jni::Library;
use siphon_vm::Installation;

use crate::detours;
use crate::tools::Tool;

type Word = *const c_char;

/// A `JLI_List`.
#[repr(C)]
struct List {
    elements: *const Word,
    size: usize,
    capacity: usize,
}

impl List {
    fn words(&self) -> &[Word] {
        // SAFETY: libjli keeps that many elements, and no list is ever freed here.
        unsafe { siphon_jni::c_array(self.elements, self.size as c_int) }
    }
}

type Launch = unsafe extern "C" fn(
    count: c_int,
    words: *mut Word,
    tool_argument_count: c_int,
    tool_arguments: *const Word,
    tool_class_path_count: c_int,
    tool_class_path: *const Word,
    full_version: Word,
    short_version: Word,
    program_name: Word,
    launcher_name: Word,
    is_tool: bool,
    expand_wildcards: bool,
    is_windowed: bool,
    unused: c_int,
) -> c_int;

/// # Safety
/// `F` must be the type of a pointer to the function.
unsafe fn function<F>(library: Library, name: &CStr) -> Result<F, String> {
    let symbol = library.symbol(name).ok_or_else(|| format!("the JDK's libjli has no {name:?}"))?;
    // SAFETY: the caller vouches for the type.
    Ok(unsafe { std::mem::transmute_copy::<NonNull<c_void>, F>(&symbol) })
}

/// The command line with `JDK_JAVA_OPTIONS` inserted and argument files expanded. A tool gets neither.
///
/// # Safety
/// As for [`launch`].
unsafe fn expand(libjli: Library, program: Word, arguments: &[Word], is_tool: bool) -> Result<Vec<Word>, String> {
    // SAFETY: these are the functions' types in every supported JDK.
    unsafe {
        let start: unsafe extern "C" fn(bool, bool) = function(libjli, c"JLI_InitArgProcessing")?;
        let new_list: unsafe extern "C" fn(usize) -> *mut List = function(libjli, c"JLI_List_new")?;
        let add_variable: unsafe extern "C" fn(*mut List, Word) -> bool = function(libjli, c"JLI_AddArgsFromEnvVar")?;
        let preprocess: unsafe extern "C" fn(Word, bool) -> *const List = function(libjli, c"JLI_PreprocessArg")?;

        start(is_tool, is_tool);
        let from_variable = new_list(1);
        add_variable(from_variable, c"JDK_JAVA_OPTIONS".as_ptr());
        let mut words = [&[program], (*from_variable).words()].concat();
        for argument in arguments {
            words.extend(preprocess(*argument, true).as_ref().map_or(std::slice::from_ref(argument), List::words));
        }
        Ok(words)
    }
}

/// Runs the command line to its end, and returns the exit status.
///
/// # Safety
/// The words must be C strings that last as long as the process.
pub unsafe fn launch(installation: &Installation, words: &[Word]) -> Result<c_int, String> {
    let (&program, arguments) = words.split_first().ok_or("the command line is empty")?;
    let libjli =
        Library::open(&installation.library("libjli.so")).map_err(|error| format!("the JDK is damaged: {error}"))?;
    let version = CString::new(installation.runtime_version.as_str()).map_err(|error| error.to_string())?;
    let tool = installation.command.as_deref().and_then(Tool::named);
    let name = tool.map_or(if installation.command.is_some() { c"java" } else { c"siphon" }, |tool| tool.name);
    let preset: Vec<Word> = tool.into_iter().flat_map(Tool::arguments).map(CStr::as_ptr).collect();
    // SAFETY: the caller vouches for the words, and this is the function's type in every supported JDK.
    unsafe {
        let launch: Launch = function(libjli, c"JLI_Launch")?;
        let mut words = expand(libjli, program, arguments, tool.is_some())?;
        let count = words.len() as c_int;
        words.push(null());
        let (words, version, name, family) = (words.as_mut_ptr(), version.as_ptr(), name.as_ptr(), c"openjdk".as_ptr());
        let (preset, presets, is_tool) = (preset.as_ptr(), preset.len() as c_int, tool.is_some());
        detours::arm();
        Ok(launch(count, words, presets, preset, 0, null(), version, version, name, family, is_tool, true, false, 0))
    }
}
