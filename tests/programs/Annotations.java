import static support.Out.attempt;
import static support.Out.fails;
import static support.Out.show;

import java.io.IOException;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;

/** Annotations in every position, and the dynamic proxies that implement them. */
public class Annotations {
    @Retention(RetentionPolicy.RUNTIME)
    @Inherited
    @interface Info {
        byte b() default -1;
        char c() default 'c';
        long l() default 1L << 40;
        float f() default 0.5f;
        double d();
        String[] texts() default {"\u20AC", "\0"};
        Class<?> type() default int[].class;
        ElementType choice() default ElementType.FIELD;
        Tag nested() default @Tag(0);
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Repeatable(Tags.class)
    @interface Tag { int value(); }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Tags { Tag[] value(); }

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface Use { int value(); }

    @interface Invisible {}

    @Info(d = 2.5, type = String.class)
    @Tag(1)
    @Tag(2)
    @Invisible
    static class Marked extends @Use(1) Object {
        @Tag(3) @Use(2) int field;

        @Tag(4) Marked(@Tag(5) int parameter) {}

        @Tag(6) @Use(3) String method(int plain, @Tag(7) int marked) { return null; }
    }

    static class Heir extends Marked {
        Heir() { super(0); }
    }

    public interface Service {
        long add(int a, long b);
        void declared() throws IOException;
        void undeclared();
        int nothing();
        default String greet() { return "sum " + add(1, 2); }
    }

    static void proxies() {
        InvocationHandler handler = (proxy, method, arguments) -> switch (method.getName()) {
            case "add" -> (Integer) arguments[0] + (Long) arguments[1];
            case "greet" -> InvocationHandler.invokeDefault(proxy, method, arguments);
            case "toString" -> "a proxy";
            case "nothing", "run" -> null;
            default -> throw new IOException();
        };
        Class<?>[] interfaces = {Service.class, Runnable.class};
        Service service = (Service) Proxy.newProxyInstance(Service.class.getClassLoader(), interfaces, handler);
        show("proxy", service, service.add(-1, 1L << 33), service.greet(), Proxy.isProxyClass(service.getClass()));
        fails("second interface", ((Runnable) service)::run);
        fails("declared", service::declared);
        fails("undeclared", service::undeclared);
        attempt("null for an int", service::nothing);
    }

    public static void main(String[] args) throws Exception {
        Info info = Heir.class.getAnnotation(Info.class);
        show("values", info.b(), info.c(), info.l(), info.f(), info.d(), info.texts(), info.type(), info.choice(),
                info.nested(), info.equals(Marked.class.getAnnotation(Info.class)), info.nested().hashCode());
        show("default", Info.class.getMethod("l").getDefaultValue(), Info.class.getMethod("d").getDefaultValue());
        show("class", Marked.class.getAnnotations().length, Marked.class.getAnnotationsByType(Tag.class),
                Marked.class.getAnnotatedSuperclass(), Heir.class.getDeclaredAnnotations());
        var field = Marked.class.getDeclaredField("field");
        show("field", field.getAnnotations(), field.getAnnotatedType());
        var constructor = Marked.class.getDeclaredConstructor(int.class);
        show("constructor", constructor.getAnnotations(), constructor.getParameterAnnotations());
        Method method = Marked.class.getDeclaredMethod("method", int.class, int.class);
        show("method", method.getAnnotations(), method.getParameterAnnotations(), method.getAnnotatedReturnType());
        show("in the JDK", Runnable.class.getAnnotation(FunctionalInterface.class));
        proxies();
    }
}
