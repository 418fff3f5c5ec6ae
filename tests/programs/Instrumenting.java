// options: --add-modules=java.instrument --add-opens=java.instrument/sun.instrument=ALL-UNNAMED -Xshare:off
import static support.Out.fails;
import static support.Out.show;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

/** An agent that is started as that of an executable jar is, and changes classes as they load. */
public class Instrumenting {
    static Instrumentation instrumentation;
    static final List<String> SEEN = new ArrayList<>();

    public static void agentmain(String options, Instrumentation given) {
        instrumentation = given;
    }

    public static class Plain implements Supplier<String> {
        @Override
        public String get() {
            return "step 0";
        }
    }

    static class Broken {}

    static class Spared {}

    static class Unnamed extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static byte[] replace(byte[] bytes, String from, String to) {
        return new String(bytes, StandardCharsets.ISO_8859_1).replace(from, to).getBytes(StandardCharsets.ISO_8859_1);
    }

    record Rewriter(String from, String to) implements ClassFileTransformer {
        @Override
        public byte[] transform(
                Module module, ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
            if (name == null || name.endsWith("Plain")) {
                SEEN.add(String.join(" ", to, name, String.valueOf(loader != null), String.valueOf(domain != null)));
                return replace(bytes, from, to);
            } else if (name.equals("java/util/zip/Adler32")) {
                SEEN.add(String.join(" ", name, module.getName(), String.valueOf(loader)));
                return replace(bytes, "Adler32.java", "Changed.java");
            } else if (name.endsWith("Spared")) {
                throw new IllegalStateException();
            }
            return name.endsWith("Broken") ? Arrays.copyOf(bytes, 20) : null;
        }
    }

    static byte[] plainBytes() throws IOException {
        try (InputStream in = Instrumenting.class.getResourceAsStream("Instrumenting$Plain.class")) {
            return in.readAllBytes();
        }
    }

    /** Writes a jar that holds a copy of {@link Plain} under another name of the same length. */
    static JarFile jar(String name, String... attributes) throws IOException {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        for (int i = 0; i < attributes.length; i += 2) {
            manifest.getMainAttributes().putValue(attributes[i], attributes[i + 1]);
        }
        try (JarOutputStream out = new JarOutputStream(new FileOutputStream(name), manifest)) {
            String copy = "Instrumented_".concat(name).concat("_");
            out.putNextEntry(new JarEntry(copy.concat(".class")));
            out.write(replace(plainBytes(), "Instrumenting$Plain", copy));
        }
        return new JarFile(name);
    }

    static Object run(Class<?> type) throws ReflectiveOperationException {
        return ((Supplier<?>) type.getConstructor().newInstance()).get();
    }

    static void transforming() throws Exception {
        byte[] plain = plainBytes();
        // Those that can retransform come after the others.
        ClassFileTransformer[] all = {new Rewriter("step 1", "step 2"), new Rewriter("step 0", "step 1")};
        instrumentation.addTransformer(all[0], true);
        instrumentation.addTransformer(all[1]);
        show("changed", run(Class.forName("Instrumenting$Plain")), run(new Unnamed().define(plain)));
        fails("broken", () -> Class.forName("Instrumenting$Broken"));
        fails("spared", () -> Class.forName("Instrumenting$Spared"));
        try {
            new java.util.zip.Adler32().update(null, 0, 0);
        } catch (NullPointerException thrown) {
            Module unnamed = Instrumenting.class.getModule();
            show("library", thrown.getStackTrace()[0].getFileName(), Object.class.getModule().canRead(unnamed));
        }
        show("removed", instrumentation.removeTransformer(all[0]), instrumentation.removeTransformer(all[1]));
        show("unchanged", run(new Unnamed().define(plain)));
        SEEN.forEach(line -> show("seen", line));
    }

    static void asking() throws Exception {
        List<Class<?>> loaded = List.of(instrumentation.getAllLoadedClasses());
        show("loaded", loaded.containsAll(List.of(Plain.class, String[].class, int[].class)), loaded.contains(int.class));
        List<Class<?>> initiated = List.of(instrumentation.getInitiatedClasses(Instrumenting.class.getClassLoader()));
        show("initiated", initiated.contains(Plain.class), initiated.contains(Thread.State.class));
        show("size", instrumentation.getObjectSize(new long[11]) - instrumentation.getObjectSize(new long[1]));
        show("modifiable", instrumentation.isModifiableClass(int[].class), instrumentation.isRedefineClassesSupported());
        fails("retransform", () -> instrumentation.retransformClasses(int[].class));

        instrumentation.appendToSystemClassLoaderSearch(jar("later"));
        instrumentation.appendToBootstrapClassLoaderSearch(jar("added"));
        for (String name : List.of("Instrumented_later_", "Instrumented_added_", "Instrumented_early_")) {
            show(name, run(Class.forName(name)), Class.forName(name).getClassLoader() == null);
        }
    }

    public static void main(String[] args) throws Exception {
        jar("early");
        jar("agent", "Launcher-Agent-Class", "Instrumenting", "Can-Retransform-Classes", "true", "Boot-Class-Path", "early");
        Class.forName("sun.instrument.InstrumentationImpl").getMethod("loadAgent", String.class).invoke(null, "agent");
        transforming();
        asking();
    }
}
