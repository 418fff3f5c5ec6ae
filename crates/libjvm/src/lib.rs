//! `libjvm.so`: the VM without its launcher. A program starts it with `JNI_CreateJavaVM`.

use siphon_vm as _;
