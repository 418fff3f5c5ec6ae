package support;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** Reaches classes that javac does not export. The program must ask for their package to be opened. */
public final class Internals {
    private Internals() {}

    /** Calls the method of that name and arity. A static method's target is the name of its class. */
    public static Object call(Object target, String name, Object... arguments) {
        try {
            Class<?> type = target instanceof String className ? Class.forName(className) : target.getClass();
            for (Method method : type.getDeclaredMethods()) {
                if (method.getName().equals(name) && method.getParameterCount() == arguments.length) {
                    method.setAccessible(true);
                    return method.invoke(target, arguments);
                }
            }
            throw new NoSuchMethodException(name);
        } catch (InvocationTargetException e) {
            throw (RuntimeException) e.getCause();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    /** Calls the public constructor of that arity. */
    public static Object create(String className, Object... arguments) {
        try {
            for (Constructor<?> constructor : Class.forName(className).getConstructors()) {
                if (constructor.getParameterCount() == arguments.length) {
                    return constructor.newInstance(arguments);
                }
            }
            throw new NoSuchMethodException(className);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }
}
