// options: -Xmx64m
import static support.Out.show;

import java.lang.ref.Cleaner;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import support.Gc;
import support.Hot;

/** Soft, weak and phantom references, their queues, and cleaners. */
public class References {
    static Object strong;

    static class Tagged extends WeakReference<Object> {
        final int[] tag = {7};

        Tagged(Object referent, ReferenceQueue<Object> queue) {
            super(referent, queue);
        }
    }

    static void strengths() throws Exception {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        strong = new Object[] {new Object()};
        Tagged weak = new Tagged(strong, queue);
        WeakReference<Object> inner = new WeakReference<>(((Object[]) strong)[0]);
        PhantomReference<Object> phantom = new PhantomReference<>(strong, queue);
        Gc.young();
        System.gc();
        show("while reachable", weak.get() == strong, phantom.refersTo(strong), phantom.get(), queue.poll());

        SoftReference<Object> soft = new SoftReference<>(strong);
        strong = null;
        Gc.young();
        show("softly reachable", soft.get() != null, weak.refersTo(soft.get()), inner.refersTo(null));

        soft.clear();
        show("cleared together", Gc.until(() -> weak.refersTo(null)), inner.get());
        Reference<?> first = queue.remove();
        Reference<?> second = queue.remove();
        show("enqueued once", first == weak ? second == phantom : first == phantom && second == weak, queue.poll());
        show("afterwards", weak.tag, phantom.refersTo(null), weak.enqueue());

        Tagged manual = new Tagged(queue, queue);
        show("by hand", manual.enqueue(), manual.get(), queue.poll() == manual);
    }

    static void weakKeys() throws Exception {
        Map<Object, Integer> map = new WeakHashMap<>();
        Object[] keys = new Object[1000];
        for (int i = 0; i < keys.length; i++) {
            keys[i] = new Object();
            map.put(keys[i], i);
            keys[i] = i % 10 == 0 ? keys[i] : null;
        }
        show("weak keys", Gc.until(() -> map.size() == 100), map.get(keys[990]));
        Reference.reachabilityFence(keys);
    }

    static void cleaners() throws Exception {
        Cleaner cleaner = Cleaner.create();
        AtomicInteger cleaned = new AtomicInteger();
        for (int i = 0; i < 50; i++) {
            cleaner.register(new Object(), cleaned::incrementAndGet);
        }
        Object kept = new Object();
        Cleaner.Cleanable cleanable = cleaner.register(kept, () -> cleaned.addAndGet(1000));
        show("cleaned", Gc.until(() -> cleaned.get() >= 50), cleaned);
        Reference.reachabilityFence(kept);
        cleanable.clean();
        cleanable.clean();
        show("cleaned at most once", cleaned);
    }

    static int clears(int i) {
        Reference<String> reference = (i & 1) == 0 ? new WeakReference<>("held") : new PhantomReference<>("held", null);
        int before = reference.refersTo("held") ? 1 : 0;
        if (i % 3 == 0) {
            reference.clear();
        }
        return before + (reference.refersTo(null) ? 2 : 0) + (reference.get() == null ? 4 : 0);
    }

    public static void main(String[] args) throws Exception {
        strengths();
        weakKeys();
        cleaners();
        Hot.run("cleared in compiled code", References::clears);
    }
}
