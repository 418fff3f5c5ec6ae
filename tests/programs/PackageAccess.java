import static support.Asm.OBJECT;
import static support.Asm.newClass;
import static support.Asm.newInterface;
import static support.Out.fails;
import static support.Out.show;

import java.security.Permission;
import support.Asm;
import support.Hot;
import support.Loader;

/** A security manager has a say in which packages a class may name, on the JDKs that allow one. */
@SuppressWarnings("removal")
public class PackageAccess extends SecurityManager {
    static volatile boolean isClosed;

    @Override
    public void checkPermission(Permission permission) {}

    @Override
    public void checkPackageAccess(String name) {
        if (isClosed && name.equals("closed")) {
            throw new SecurityException(name);
        }
    }

    static final Loader LIBRARY = new Loader(
            newClass("closed/T").function("f()V", "return"), newInterface("closed/I"), newClass("open/T"),
            newClass("closed/Sub", "open/T"));

    static Asm user(String name, String code) {
        return newClass(name).function("f()V", code + " return");
    }

    static void resolve(String code) {
        fails(code, () -> new Loader(LIBRARY, user("User", code)).call("User", "f"));
    }

    static void reflect(String label, Asm user) {
        fails(label, () -> new Loader(LIBRARY, user).loadClass("User").getDeclaredMethods());
    }

    public static void main(String[] args) throws Throwable {
        String call = "invokestatic closed/T.f()V";
        Loader early = new Loader(LIBRARY, user("First", call), user("Second", call));
        early.call("First", "f");
        String rarely = "iload_0 ifeq end " + call + " end: return";
        Loader hot = new Loader(LIBRARY, newClass("Hot").old().function("f(Z)V", rarely));
        // The compiler could now resolve the class without loading it.
        Class.forName("closed.T", false, hot);
        try {
            System.setSecurityManager(new PackageAccess());
        } catch (UnsupportedOperationException e) {
            show("no security manager");
            return;
        }
        isClosed = true;
        resolve(call);
        resolve("iconst_1 anewarray [Lclosed/T; pop");
        resolve("iconst_1 anewarray open/T pop");
        resolve("iconst_1 anewarray [I pop");
        resolve("ldc 'closed.T' invokestatic java/lang/Class.forName(Ljava/lang/String;)Ljava/lang/Class; pop");
        reflect("superclass", newClass("User", "closed/T"));
        reflect("superinterface", newClass("User", OBJECT, "closed/I"));
        reflect("parameter", newClass("User").function("f(Lclosed/T;)V", "return"));
        reflect("result", newClass("User").function("f()Lclosed/T;", "aconst_null areturn"));
        reflect("verification", newClass("User").function("f()V",
                "invokestatic X.f()Lclosed/Sub; putstatic X.x:Lopen/T; return"));
        Asm typed = newClass("User");
        typed.function("f()V", "ldc " + typed.methodType("(Lclosed/T;)V") + " return");
        fails("method type", () -> new Loader(LIBRARY, typed).call("User", "f"));
        fails("a domain keeps what it has resolved", () -> early.call("Second", "f"));

        var method = hot.loadClass("Hot").getMethod("f", boolean.class);
        for (int i = 0; i < Hot.ITERATIONS; i++) {
            method.invoke(null, false);
        }
        fails("compiled", () -> hot.call("Hot", "f", true));
        isClosed = false;
        fails("a refusal does not last", () -> hot.call("Hot", "f", true));
    }
}
