package support;

import java.lang.ref.WeakReference;
import java.util.function.BooleanSupplier;

/** Brings about collections without assuming anything of the heap's size or policy. */
public final class Gc {
    private Gc() {}

    public static volatile Object sink;

    /** Allocates until the collector has run on its own, which shows in a young weak referent dying. */
    public static void young() {
        for (int megabytes = 1; ; megabytes *= 2) {
            // A fresh canary each round, in case a collection promoted the last before it was dropped.
            WeakReference<Object> canary = new WeakReference<>(new Object());
            for (int i = 0; i < megabytes * 256; i++) {
                sink = new byte[4096];
                if (canary.refersTo(null)) {
                    return;
                }
            }
        }
    }

    /** Collects until a condition holds, and says whether it came to. */
    public static boolean until(BooleanSupplier condition) throws InterruptedException {
        for (int pause = 1; pause < 10_000; pause *= 2) {
            System.gc();
            if (condition.getAsBoolean()) {
                return true;
            }
            Thread.sleep(pause);
        }
        return condition.getAsBoolean();
    }
}
