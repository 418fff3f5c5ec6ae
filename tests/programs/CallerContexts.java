import static support.Out.fails;
import static support.Out.show;

import java.security.AccessControlContext;
import java.security.AccessController;
import java.security.Permissions;
import java.security.PrivilegedAction;
import java.security.ProtectionDomain;

/** The stack inspection behind {@code AccessController} and {@code SecurityManager}. */
@SuppressWarnings("removal")
public class CallerContexts extends SecurityManager {
    static final RuntimePermission EXIT = new RuntimePermission("exitVM.1");

    public static Object callers() {
        return new CallerContexts().getClassContext();
    }

    static void check(String label) {
        fails(label, () -> AccessController.checkPermission(EXIT));
    }

    static void privileged(Runnable action, AccessControlContext context) {
        AccessController.doPrivileged((PrivilegedAction<Object>) () -> {
            action.run();
            return null;
        }, context);
    }

    public static void main(String[] args) throws Exception {
        show("callers", CallerContexts.class.getMethod("callers").invoke(null));
        AccessControlContext powerless =
                new AccessControlContext(new ProtectionDomain[] {new ProtectionDomain(null, new Permissions())});
        check("granted by the loader");
        fails("never granted", () -> AccessController.checkPermission(new RuntimePermission("other")));
        privileged(() -> check("restricted"), powerless);
        privileged(() -> privileged(() -> check("privileged again"), null), powerless);
        Thread[] heir = new Thread[1];
        privileged(() -> heir[0] = new Thread(() -> check("inherited")), powerless);
        heir[0].start();
        heir[0].join();
    }
}
