//! The JDK's commands besides `java`. Each only launches a main class from one of its modules.

use std::ffi::{CStr, OsStr};

pub struct Tool {
    pub name: &'static CStr,
    main: &'static CStr,
    /// Options for the VM, each behind `-J`.
    options: &'static [&'static CStr],
}

/// Annotation processors, doclets and plug-ins may use any module.
const ALL_MODULES: &[&CStr] = &[c"-J--add-modules=ALL-DEFAULT"];
const CONSOLE: &[&CStr] = &[
    ALL_MODULES[0],
    c"-J--add-opens=java.base/java.io=jdk.jconsole",
    c"-J-Djconsole.showOutputViewer",
    c"-J-Djdk.attach.allowAttachSelf=true",
];

const fn tool(name: &'static CStr, main: &'static CStr, options: &'static [&'static CStr]) -> Tool {
    Tool { name, main, options }
}

/// `jhsdb` is absent, since it reads HotSpot's memory.
static TOOLS: &[Tool] = &[
    tool(c"jar", c"jdk.jartool/sun.tools.jar.Main", &[]),
    tool(c"jarsigner", c"jdk.jartool/sun.security.tools.jarsigner.Main", &[]),
    tool(c"javac", c"jdk.compiler/com.sun.tools.javac.Main", ALL_MODULES),
    tool(c"javadoc", c"jdk.javadoc/jdk.javadoc.internal.tool.Main", ALL_MODULES),
    tool(c"javap", c"jdk.jdeps/com.sun.tools.javap.Main", &[]),
    tool(c"jcmd", c"jdk.jcmd/sun.tools.jcmd.JCmd", &[]),
    tool(c"jconsole", c"jdk.jconsole/sun.tools.jconsole.JConsole", CONSOLE),
    tool(c"jdb", c"jdk.jdi/com.sun.tools.example.debug.tty.TTY", &[]),
    tool(c"jdeprscan", c"jdk.jdeps/com.sun.tools.jdeprscan.Main", &[]),
    tool(c"jdeps", c"jdk.jdeps/com.sun.tools.jdeps.Main", &[]),
    tool(c"jfr", c"jdk.jfr/jdk.jfr.internal.tool.Main", &[]),
    tool(c"jimage", c"jdk.jlink/jdk.tools.jimage.Main", &[]),
    tool(c"jinfo", c"jdk.jcmd/sun.tools.jinfo.JInfo", &[]),
    tool(c"jlink", c"jdk.jlink/jdk.tools.jlink.internal.Main", ALL_MODULES),
    tool(c"jmap", c"jdk.jcmd/sun.tools.jmap.JMap", &[]),
    tool(c"jmod", c"jdk.jlink/jdk.tools.jmod.Main", &[]),
    tool(c"jnativescan", c"jdk.jdeps/com.sun.tools.jnativescan.Main", &[]),
    tool(c"jpackage", c"jdk.jpackage/jdk.jpackage.main.Main", &[]),
    tool(c"jps", c"jdk.jcmd/sun.tools.jps.Jps", &[]),
    tool(c"jrunscript", c"java.scripting/com.sun.tools.script.shell.Main", ALL_MODULES),
    tool(c"jshell", c"jdk.jshell/jdk.internal.jshell.tool.JShellToolProvider", &[]),
    tool(c"jstack", c"jdk.jcmd/sun.tools.jstack.JStack", &[]),
    tool(c"jstat", c"jdk.jcmd/sun.tools.jstat.Jstat", &[]),
    tool(c"jstatd", c"jdk.jstatd/sun.tools.jstatd.Jstatd", &[]),
    tool(c"jwebserver", c"jdk.httpserver/sun.net.httpserver.simpleserver.JWebServer", &[]),
    tool(c"keytool", c"java.base/sun.security.tools.keytool.Main", &[]),
    tool(c"rmiregistry", c"java.rmi/sun.rmi.registry.RegistryImpl", &[]),
    tool(c"serialver", c"jdk.compiler/sun.tools.serialver.SerialVer", &[]),
];

impl Tool {
    pub fn named(name: &OsStr) -> Option<&'static Tool> {
        TOOLS.iter().find(|tool| tool.name.to_bytes() == name.as_encoded_bytes())
    }

    /// What libjli puts ahead of the user's arguments.
    pub fn arguments(&self) -> impl Iterator<Item = &'static CStr> {
        self.options.iter().copied().chain([c"-m", self.main])
    }
}
