// modes: default xint boot
import static support.Out.show;

/** The state in which booting leaves the VM. The one program that is stressed from the first bytecode. */
public class Boot {
    public static void main(String[] args) {
        Thread main = Thread.currentThread();
        show("arguments", args.length);
        show("thread", main.getName(), main.getPriority(), main.isDaemon(), main.isAlive(), main.getState());
        show("groups", main.getThreadGroup().getName(), main.getThreadGroup().getParent().getName());
        ClassLoader loader = Boot.class.getClassLoader();
        show("loaders", loader.getName(), loader.getParent().getName(), Object.class.getClassLoader());
        show("context loader", main.getContextClassLoader() == loader, ClassLoader.getSystemClassLoader() == loader);
        show("modules", Object.class.getModule(), int.class.getModule(), Boot.class.getModule().isNamed());
        String[] properties = {
            "java.version", "java.class.version", "java.vm.specification.version", "java.vm.specification.name",
            "os.name", "os.arch", "file.separator", "file.encoding", "native.encoding", "sun.java.command",
        };
        for (String name : properties) {
            show(name, System.getProperty(name));
        }
        Runtime runtime = Runtime.getRuntime();
        show("runtime", runtime.availableProcessors() > 0, runtime.totalMemory() <= runtime.maxMemory());
        show("assertions", Boot.class.desiredAssertionStatus());
    }
}
