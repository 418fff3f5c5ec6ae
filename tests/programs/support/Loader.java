package support;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;

/** Defines assembled classes on demand, and delegates to its parent for all others. */
public class Loader extends ClassLoader {
    private final Map<String, Asm> classes = new HashMap<>();

    public Loader(Asm... classes) {
        this(getSystemClassLoader(), classes);
    }

    public Loader(ClassLoader parent, Asm... classes) {
        super("assembled", parent);
        for (Asm type : classes) {
            this.classes.put(type.name.replace('/', '.'), type);
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!classes.containsKey(name)) {
            return super.loadClass(name, resolve);
        }
        synchronized (this) {
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : define(name, classes.get(name).bytes());
        }
    }

    public Class<?> define(String name, byte[] bytes) {
        return defineClass(name, bytes, 0, bytes.length);
    }

    public Object create(String name) throws ReflectiveOperationException {
        return loadClass(name).getConstructor().newInstance();
    }

    /** Calls a public static method, and throws whatever it throws. */
    public Object call(String className, String methodName, Object... arguments) throws Throwable {
        for (Method method : loadClass(className).getDeclaredMethods()) {
            if (method.getName().equals(methodName)) {
                try {
                    return method.invoke(null, arguments);
                } catch (InvocationTargetException e) {
                    throw e.getCause();
                }
            }
        }
        throw new NoSuchMethodException(methodName);
    }

    /** Runs code that ends in {@code areturn}, as a method of a new class {@code Main} beside the given classes. */
    public static Object run(String code, Asm... classes) throws Throwable {
        Loader loader = new Loader(classes);
        loader.classes.put("Main", Asm.newClass("Main").function("run()Ljava/lang/Object;", code));
        return loader.call("Main", "run");
    }
}
