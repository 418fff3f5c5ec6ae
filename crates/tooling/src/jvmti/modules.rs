//! Functions that list and change modules. The class library makes each change, and tells the VM.

use siphon_classfile::Utf8;
use siphon_jni::JObject;
use siphon_method_area::Module;
use siphon_runtime::exceptions::ILLEGAL_ARGUMENT;
use siphon_runtime::jdk::{CLASS_LOADER, MODULE};
use siphon_runtime::{Cx, Handle, KnownClass, KnownField, KnownMethod, Reference, Value, vm};

use super::arguments::{Ref, Text, answer_list, local};
use super::environment::Environment;
use super::status::{Error, Out, Status, answer, during, phase, with_cx, with_scope};
use super::unobserved::unobserved;

pub static MODULES: KnownClass = KnownClass::new("jdk/internal/module/Modules");
static NAME: KnownField<Reference> = KnownField::new(&MODULE, "name");
static PACKAGE_TO_MODULE: &str = "(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V";
static ADD_READS: KnownMethod = KnownMethod::named(&MODULES, "addReads");
static ADD_EXPORTS: KnownMethod = KnownMethod::new(&MODULES, "addExports", PACKAGE_TO_MODULE);
static ADD_OPENS: KnownMethod = KnownMethod::new(&MODULES, "addOpens", PACKAGE_TO_MODULE);
static ADD_USES: KnownMethod = KnownMethod::named(&MODULES, "addUses");
static ADD_PROVIDES: KnownMethod = KnownMethod::named(&MODULES, "addProvides");

pub extern "C" fn all(_: &Environment, count: Out<i32>, modules: Out<*mut JObject>) -> Status {
    static UNNAMED: KnownField<Reference> = KnownField::new(&CLASS_LOADER, "unnamedModule");
    during(&[phase::LIVE])?;
    with_cx(|cx| {
        let object =
            |module: &Module| cx.load(module.object).or_else(|| cx.loader_object(module.loader())?.reference(&UNNAMED));
        let objects = vm().method_area.modules().into_iter().filter_map(object);
        answer_list(count, modules, objects.map(|object| local(cx, Some(object))).collect())
    })
}

pub extern "C" fn named(_: &Environment, loader: Ref, package: Text, module: Out<JObject>) -> Status {
    with_cx(|cx| {
        let package = loader.loader(cx)?.package(Utf8(package.bytes()?));
        answer(module, local(cx, package.and_then(|package| cx.load(package.module.object))))
    })
}

fn module<'s>(cx: &Cx<'s>, module: Ref) -> Result<Handle<'s>, Error> {
    Ok(cx.root(module.instance(cx, &MODULE, Error::INVALID_MODULE)?))
}

pub extern "C" fn is_modifiable(_: &Environment, of: Ref, is: Out<bool>) -> Status {
    with_cx(|cx| of.instance(cx, &MODULE, Error::INVALID_MODULE).and_then(|_| answer(is, true)))
}

/// Calls `method` with a module and the other arguments. An unnamed module stays as it is.
fn change(
    of: Ref,
    method: &KnownMethod,
    others: impl for<'s> FnOnce(&mut Cx<'s>) -> Result<Vec<Handle<'s>>, Error>,
) -> Status {
    during(&[phase::LIVE])?;
    with_scope(|cx| {
        let module = module(cx, of)?;
        let arguments: Vec<_> = [module].into_iter().chain(others(cx)?).map(Value::from).collect();
        if cx.get(module).reference(&NAME).is_none() {
            return Ok(());
        }
        unobserved(cx, |cx| {
            Ok(cx.call(method, &arguments).map(drop).map_err(|thrown| {
                let exception = cx.catch(thrown);
                let is_refusal = ILLEGAL_ARGUMENT.is_supertype_of(cx.class_of(exception));
                if is_refusal { Error::ILLEGAL_ARGUMENT } else { Error::INTERNAL }
            }))
        })?
    })
}

pub extern "C" fn add_reads(_: &Environment, of: Ref, other: Ref) -> Status {
    change(of, &ADD_READS, |cx| Ok(vec![module(cx, other)?]))
}

pub extern "C" fn add_access<const OPENS: bool>(_: &Environment, of: Ref, package: Text, to: Ref) -> Status {
    let package = Utf8(package.bytes()?);
    change(of, if OPENS { &ADD_OPENS } else { &ADD_EXPORTS }, |cx| {
        Ok(vec![unobserved(cx, |cx| cx.new_string_from_utf8(package))?, module(cx, to)?])
    })
}

pub extern "C" fn add_uses(_: &Environment, of: Ref, service: Ref) -> Status {
    change(of, &ADD_USES, |cx| Ok(vec![cx.mirror(service.class(cx)?)]))
}

pub extern "C" fn add_provides(_: &Environment, of: Ref, service: Ref, provider: Ref) -> Status {
    change(of, &ADD_PROVIDES, |cx| Ok(vec![cx.mirror(service.class(cx)?), cx.mirror(provider.class(cx)?)]))
}
