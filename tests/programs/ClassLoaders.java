import static support.Asm.PUBLIC;
import static support.Asm.STATIC;
import static support.Asm.newClass;
import static support.Out.attempt;
import static support.Out.fails;
import static support.Out.show;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import support.Asm;
import support.Loader;
import support.Threads;

/** Namespaces, initiating loaders, loading constraints and hidden classes. */
public class ClassLoaders {
    private static int secret = 42;

    static Asm counter() {
        return newClass("Counter").field(PUBLIC | STATIC, "n", "I")
                .function("next()I", "getstatic Counter.n:I iconst_1 iadd dup putstatic Counter.n:I ireturn");
    }

    static void namespaces() throws Throwable {
        Loader one = new Loader(counter());
        Loader two = new Loader(counter());
        show("separate statics", one.call("Counter", "next"), one.call("Counter", "next"), two.call("Counter", "next"));
        Class<?> first = one.loadClass("Counter");
        show("separate types", first == two.loadClass("Counter"), first.isInstance(two.create("Counter")));
        show("defining loader", first.getClassLoader() == one, first.arrayType().getClassLoader() == one,
                Class.forName("[[LCounter;", false, one) == first.arrayType().arrayType(), int[].class.getClassLoader(),
                first.getModule() == one.getUnnamedModule(), Class.forName("java.sql.Date").getClassLoader().getName());
        fails("defined twice", () -> one.define("Counter", counter().bytes()));
        show("name taken from the bytes", new Loader().define(null, counter().bytes()));
        for (String name : new String[] {"Counter", "java/lang/String", "int", "[I", "[V", "[Ljava.lang.String", ""}) {
            attempt("forName " + name, () -> Class.forName(name));
        }
    }

    static void initiating() throws Throwable {
        String code = "invokestatic Counter.next()I ireturn";
        Asm[] users = {newClass("A").function("f()I", code), newClass("B").function("f()I", code)};
        var child = new Loader(new Loader(counter()), users) {
            int requests;

            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                requests += name.equals("Counter") ? 1 : 0;
                return name.equals("Swapped") ? String.class : super.loadClass(name, resolve);
            }

            boolean knows(String name) {
                return findLoadedClass(name) != null;
            }
        };
        show("recorded as initiating", child.knows("Counter"), child.call("A", "f"), child.call("B", "f"),
                child.knows("Counter"), child.requests);
        attempt("loader answers with another class", () -> Class.forName("Swapped", false, child));
    }

    static void constraints() throws Throwable {
        String make = "new Counter dup invokespecial Counter.<init>()V ";
        Loader parent = new Loader(counter(), newClass("Api").function("take(LCounter;)V", "return"));
        Asm user = newClass("User").function("f()V", make + "invokestatic Api.take(LCounter;)V return");
        parent.loadClass("Counter");
        fails("loaders agree", () -> new Loader(parent, user).call("User", "f"));
        fails("loaders disagree", () -> new Loader(parent, user, counter()).call("User", "f"));
    }

    static void hidden() throws Throwable {
        byte[] bytes = newClass("Spy").function("peek()I", "getstatic ClassLoaders.secret:I ireturn")
                .function("self()I", "invokestatic Spy.peek()I ireturn").bytes();
        MethodType type = MethodType.methodType(int.class);
        Lookup mate = MethodHandles.lookup()
                .defineHiddenClassWithClassData(bytes, "data", true, Lookup.ClassOption.NESTMATE);
        Class<?> spy = mate.lookupClass();
        show("hidden", spy.isHidden(), spy.getName().startsWith("Spy/"), spy.getCanonicalName(), spy.getNestHost(),
                MethodHandles.classData(mate, "_", String.class), mate.findStatic(spy, "self", type).invoke());
        Lookup stranger = MethodHandles.lookup().defineHiddenClass(bytes, true);
        attempt("not a nestmate", () -> stranger.findStatic(stranger.lookupClass(), "peek", type).invoke());
        attempt("not findable", () -> Class.forName("Spy"));
        show("defined by lookup", MethodHandles.lookup().defineClass(bytes) == Class.forName("Spy"));
    }

    static void fromFiles() throws Exception {
        Path dir = Files.createDirectories(Path.of("classes"));
        Files.write(dir.resolve("Counter.class"), counter().bytes());
        try (URLClassLoader loader = new URLClassLoader(new URL[] {dir.toUri().toURL()}, null)) {
            Set<Class<?>> seen = ConcurrentHashMap.newKeySet();
            Threads.race(4, () -> seen.add(Class.forName("Counter", true, loader)));
            URL source = seen.iterator().next().getProtectionDomain().getCodeSource().getLocation();
            show("raced", seen, source.getPath().endsWith("/classes/"), loader.getResource("Counter.class") != null);
        }
    }

    public static void main(String[] args) throws Throwable {
        namespaces();
        initiating();
        constraints();
        hidden();
        fromFiles();
    }
}
