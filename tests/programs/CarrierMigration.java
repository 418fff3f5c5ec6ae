// jdk: 21
// options: -Xmx64m --add-opens java.base/java.lang=ALL-UNNAMED
// also: compile-gc
// counters: default/young_collections default/full_collections compile/mixed_yields
import static support.Out.show;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import support.Gc;
import support.Threads;

/**
 * A virtual thread yields with a deep stack of hot and cold frames, whose objects then move, and resumes on another
 * carrier. The scheduler is this program's own: it gives every mount a new thread, and lets the old one die first.
 */
public class CarrierMigration {
    static final List<String> CARRIERS = new ArrayList<>();
    static Method currentCarrier;

    interface Step {
        long next(int depth) throws Exception;
    }

    /** Hot before the virtual thread starts, and so compiled. It keeps a value of each kind across its call. */
    static long hot(Step step, int depth) throws Exception {
        int[] object = {depth};
        long wide = depth * 0x100000001L;
        double real = depth / 4.0;
        Gc.sink = object;
        return step.next(depth) * 31 + object[0] + wide + (long) (real * 8);
    }

    /** Each cold method is entered once, and so interpreted. This one also leaves operands on its stack. */
    static long coldOuter(int depth) throws Exception {
        StringBuilder text = new StringBuilder("outer");
        return combine(new long[] {7}, 2.5, descend(depth, 40, CarrierMigration::coldInner)) + text.length();
    }

    static long coldInner(int depth) throws Exception {
        Object lock = new int[] {11};
        long below;
        synchronized (lock) {
            below = descend(depth, 40, CarrierMigration::coldBottom);
            show("monitor travelled", Thread.holdsLock(lock));
        }
        return below + ((int[]) lock)[0];
    }

    static long coldBottom(int depth) throws Exception {
        Thread self = Thread.currentThread();
        for (int i = 0; i < 3; i++) {
            CARRIERS.add(((Thread) currentCarrier.invoke(null)).getName());
            Thread.yield();
        }
        long frames = StackWalker.getInstance().walk(all -> all.filter(f -> f.getMethodName().equals("hot")).count());
        show("resumed", self == Thread.currentThread(), frames);
        return depth;
    }

    static long combine(long[] array, double real, long below) {
        return array[0] + (long) (real * 2) + below;
    }

    static long descend(int depth, int count, Step last) throws Exception {
        return hot(count == 1 ? last : next -> descend(next, count - 1, last), depth + 1);
    }

    static Thread.Builder builderOn(Executor scheduler) throws Exception {
        var constructor = Thread.ofVirtual().getClass().getDeclaredConstructor(Executor.class);
        constructor.setAccessible(true);
        return constructor.newInstance(scheduler);
    }

    public static void main(String[] args) throws Exception {
        currentCarrier = Thread.class.getDeclaredMethod("currentCarrierThread");
        currentCarrier.setAccessible(true);
        // Several receivers, so that no speculation on them fails when the cold steps appear.
        Step[] steps = {depth -> 1, depth -> 2, depth -> depth};
        long warmUp = 0;
        for (int i = 0; i < 10_000; i++) {
            warmUp += descend(0, 3, steps[i % 3]);
        }
        show("warm-up", warmUp);

        BlockingQueue<Runnable> mounts = new LinkedBlockingQueue<>();
        Thread virtual = builderOn(mounts::add)
                .start(Threads.runnable(() -> show("result", descend(0, 40, CarrierMigration::coldOuter))));
        for (int mount = 0; virtual.isAlive(); mount++) {
            Thread.ofPlatform().name("carrier-" + mount).start(mounts.take()).join();
            Gc.young();
            System.gc();
        }
        show("carriers", CARRIERS);
    }
}
