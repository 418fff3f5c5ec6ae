// modes: default gc
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.zip.ZipFile;

/**
 * Damages class files at random, then defines and links them, printing each verdict and the classes that were loaded
 * to reach it. No damaged code runs.
 *
 * <p>With the arguments {@code SEED COUNT JAR} it damages the classes of a jar and prints messages too, for
 * {@code scripts/fuzz-classes}. A count of 0 links every class undamaged.
 */
public class Mutants {
    /** Opcodes that make plausible substitutes: constants, loads, stores, stack moves, returns and calls. */
    static final int[] OPCODES = {
        0x00, 0x01, 0x03, 0x09, 0x1b, 0x2a, 0x2b, 0x2c, 0x32, 0x3c, 0x4b, 0x4c, 0x4d, 0x57, 0x58, 0x59, 0x5a, 0x5f,
        0xa7, 0xa8, 0xac, 0xb0, 0xb1, 0xb4, 0xb5, 0xb6, 0xb7, 0xb8, 0xbb, 0xbf, 0xc0, 0xc2,
    };

    static ClassLoader source = Mutants.class.getClassLoader();

    /** Defines one given class, and from {@link #source} whatever else it needs. */
    static class Probe extends ClassLoader {
        final Set<String> loaded = new TreeSet<>();

        Probe() {
            super("probe", getPlatformClassLoader());
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            loaded.add(name);
            return define(name, read(name));
        }

        Class<?> define(String name, byte[] bytes) {
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    static byte[] read(String name) throws ClassNotFoundException {
        try (InputStream in = source.getResourceAsStream(name.replace('.', '/').concat(".class"))) {
            if (in == null) {
                throw new ClassNotFoundException(name);
            }
            return in.readAllBytes();
        } catch (IOException | IllegalArgumentException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    static String verdict(String name, byte[] bytes, boolean explain) {
        Probe probe = new Probe();
        try {
            // Reflection links a class without initialising it.
            probe.define(name, bytes).getFields();
            return "accepted\t".concat(probe.loaded.toString());
        } catch (LinkageError | SecurityException e) {
            String message = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
            return explain ? String.join("\t", e.getClass().getName(), message.replaceAll("[^ -~]", "?")) : "rejected";
        }
    }

    static byte[] damage(byte[] original, Random random) {
        byte[] bytes = original.clone();
        // Most of a class file is the text of its constant pool, where little of interest can go wrong.
        int start = random.nextInt(4) == 0 ? 0 : bytes.length * 3 / 5;
        int at = start + random.nextInt(bytes.length - start);
        switch (random.nextInt(5)) {
            case 0 -> bytes[at] = (byte) random.nextInt(256);
            case 1 -> bytes[at] ^= (byte) (1 << random.nextInt(8));
            case 2 -> bytes[at] += (byte) (random.nextBoolean() ? 1 : -1);
            default -> bytes[at] = (byte) OPCODES[random.nextInt(OPCODES.length)];
        }
        if (random.nextInt(4) == 0) {
            bytes[7] = (byte) Math.min(original[7], 49 + random.nextInt(2));
        }
        return bytes;
    }

    public static void main(String[] args) throws Exception {
        boolean isFuzzing = args.length > 0;
        Random random = new Random(isFuzzing ? Long.parseLong(args[0]) : 1);
        int count = isFuzzing ? Integer.parseInt(args[1]) : 600;
        List<String> names = new ArrayList<>(List.of("Mutants$Probe", "support.Loader", "support.Out"));
        if (isFuzzing) {
            names.clear();
            source = new URLClassLoader(new URL[] {Path.of(args[2]).toUri().toURL()}, null);
            try (ZipFile jar = new ZipFile(args[2])) {
                jar.stream().map(entry -> entry.getName()).filter(name -> name.matches("[^-]*\\.class"))
                        .forEach(name -> names.add(name.substring(0, name.length() - 6).replace('/', '.')));
            }
        }
        StringBuilder out = new StringBuilder();
        for (int i = 0; i < (count == 0 ? names.size() : count); i++) {
            String name = names.get(count == 0 ? i : random.nextInt(names.size()));
            byte[] bytes = count == 0 ? read(name) : damage(read(name), random);
            out.append(i).append(' ').append(name).append('\t').append(verdict(name, bytes, isFuzzing)).append('\n');
        }
        System.out.print(out);
    }
}
