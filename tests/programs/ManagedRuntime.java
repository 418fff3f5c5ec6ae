// options: -Xmx64m -XX:MaxDirectMemorySize=8m -XX:MaxRAMPercentage=40 -XX:+UseSerialGC -Dgiven=as=is
import static support.Out.attempt;
import static support.Out.explains;
import static support.Out.show;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.VMOption;
import java.lang.management.ClassLoadingMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.RuntimeMXBean;
import java.util.List;

/** The beans for the VM as a whole: its options, its arguments, its classes and its process. */
public class ManagedRuntime {
    static class Late {}

    public static void main(String[] args) throws Exception {
        HotSpotDiagnosticMXBean diagnostic = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (String name : List.of("UseCompressedOops", "UseCompressedClassPointers", "ObjectAlignmentInBytes")) {
            show(name, diagnostic.getVMOption(name).getValue());
        }
        for (String name : List.of(
                "MaxHeapSize", "MaxDirectMemorySize", "MaxRAMPercentage", "MaxMetaspaceSize", "DisableExplicitGC")) {
            VMOption option = diagnostic.getVMOption(name);
            show(option.getName(), option.getValue(), option.getOrigin(), option.isWriteable());
        }
        explains("unknown", () -> diagnostic.getVMOption("Nonsense"));
        explains("set", () -> diagnostic.setVMOption("MaxHeapSize", "1"));
        show("diagnostic options", diagnostic.getDiagnosticOptions().stream().allMatch(VMOption::isWriteable));

        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        List<String> arguments = runtime.getInputArguments();
        int first = arguments.indexOf("-Xmx64m");
        show("arguments", arguments.subList(first, first + 5), arguments.contains("-cp"));
        show("process", runtime.getPid() == ProcessHandle.current().pid(), runtime.getName().contains("@"));
        long uptime = runtime.getUptime();
        Thread.sleep(3);
        show("clock", runtime.getUptime() > uptime, runtime.getStartTime() <= System.currentTimeMillis());

        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        long loaded = classes.getTotalLoadedClassCount();
        Class.forName("ManagedRuntime$Late");
        show("classes", loaded > 300, classes.getTotalLoadedClassCount() > loaded, classes.isVerbose());

        var compilation = ManagementFactory.getCompilationMXBean();
        show("compilation", compilation == null || compilation.getTotalCompilationTime() >= 0);
        var system = (com.sun.management.UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        // The library counts a process's time in ticks of 10 ms, and a warm run may need less.
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < 50_000_000) {
            Thread.onSpinWait();
        }
        show("system", system.getProcessCpuTime() > 0, system.getOpenFileDescriptorCount() > 2);
        attempt("memory", () -> system.getTotalMemorySize() > Runtime.getRuntime().maxMemory());
    }
}
