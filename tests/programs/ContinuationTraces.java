// jdk: 25
// options: --add-opens java.base/jdk.internal.vm=ALL-UNNAMED
import static support.Internals.call;
import static support.Internals.create;
import static support.Out.explains;
import static support.Out.show;

import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/** What one thread sees of the frames of continuations, and of virtual threads whether mounted or not. */
public class ContinuationTraces {
    static final String CONTINUATION = "jdk.internal.vm.Continuation";
    static final Object OUTER = create("jdk.internal.vm.ContinuationScope", "outer");
    static final Object INNER = create("jdk.internal.vm.ContinuationScope", "inner");
    static volatile int stage;

    static Object continuation(Object scope, Runnable body) {
        return create(CONTINUATION, scope, body);
    }

    static Object own(StackTraceElement[] trace) {
        return Arrays.stream(trace).filter(frame -> frame.getModuleName() == null)
                .map(StackTraceElement::getMethodName).toList();
    }

    static Object walk(StackWalker walker) {
        return own(walker.walk(frames ->
                frames.map(StackWalker.StackFrame::toStackTraceElement).toArray(StackTraceElement[]::new)));
    }

    static void inner() {
        show("running", walk(StackWalker.getInstance()));
        call(CONTINUATION, "yield", OUTER);
    }

    static void outer() {
        call(continuation(INNER, ContinuationTraces::inner), "run");
    }

    static void spinThenPark() {
        show("virtual", walk(StackWalker.getInstance()));
        stage = 1;
        while (stage == 1) {}
        while (stage == 2) {
            LockSupport.park();
        }
    }

    public static void main(String[] args) throws Exception {
        Object continuation = continuation(OUTER, ContinuationTraces::outer);
        show("new", own((StackTraceElement[]) call(continuation, "getStackTrace")));
        call(continuation, "run");
        show("suspended", own((StackTraceElement[]) call(continuation, "getStackTrace")));
        call(continuation, "run");
        show("done", own((StackTraceElement[]) call(continuation, "getStackTrace")));
        call(continuation(OUTER, () -> explains("unpin", () -> call(CONTINUATION, "unpin"))), "run");

        Thread thread = Thread.startVirtualThread(ContinuationTraces::spinThenPark);
        while (stage == 0) {
            Thread.yield();
        }
        show("mounted", own(thread.getStackTrace()));
        stage = 2;
        while (thread.getState() != Thread.State.WAITING) {
            Thread.yield();
        }
        show("unmounted", own(thread.getStackTrace()));
        stage = 3;
        LockSupport.unpark(thread);
        thread.join();
    }
}
