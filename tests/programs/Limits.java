// options: -XX:MaxMetaspaceSize=24m -Xlog:disable
// skip: gc
import static support.Out.show;

import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;

/** Metaspace and native threads run out, and the program goes on. */
public class Limits {
    static class Definer extends ClassLoader {
        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    static void metaspace() throws Exception {
        byte[] bytes;
        try (InputStream in = Limits.class.getResourceAsStream("Limits.class")) {
            bytes = in.readAllBytes();
        }
        var classes = ManagementFactory.getClassLoadingMXBean();
        List<Class<?>> held = new ArrayList<>();
        try {
            while (true) {
                held.add(new Definer().define(bytes));
            }
        } catch (OutOfMemoryError error) {
            int count = held.size();
            held.clear();
            new Definer().define(bytes);
            show(error.getMessage(), count > 100, classes.getUnloadedClassCount() >= count);
            show("loaded", classes.getTotalLoadedClassCount() > count, classes.getLoadedClassCount() < count);
        }
    }

    static void threads() throws InterruptedException {
        Thread refused = new Thread(null, () -> show("ran"), "refused", 1L << 60);
        try {
            refused.start();
        } catch (OutOfMemoryError error) {
            show(error.getMessage(), refused.getState(), refused.isAlive());
        }
        Thread next = new Thread(() -> show("ran"));
        next.start();
        next.join();
    }

    public static void main(String[] args) throws Exception {
        metaspace();
        threads();
    }
}
