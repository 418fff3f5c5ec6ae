// modes: default gc
import static support.Asm.PACKAGE;
import static support.Asm.PRIVATE;
import static support.Asm.STATIC;
import static support.Asm.newClass;
import static support.Out.attempt;
import static support.Out.show;

import support.Asm;
import support.Loader;

/** Classes that disagree about how they are nested, or whose claim to a nest fails. */
public class Nesting {
    /** A class with an {@code InnerClasses} attribute. A row is "INNER OUTER NAME", with "-" for none. */
    static Asm listing(String name, String... rows) {
        Asm type = newClass(name);
        int[] values = new int[1 + 4 * rows.length];
        values[0] = rows.length;
        int next = 1;
        for (String row : rows) {
            String[] words = row.split(" ");
            values[next++] = type.type(words[0]);
            values[next++] = words[1].equals("-") ? 0 : type.type(words[1]);
            values[next++] = words[2].equals("-") ? 0 : type.utf8(words[2]);
            values[next++] = STATIC;
        }
        return type.attribute("InnerClasses", values);
    }

    static Asm localTo(String enclosing, Asm type) {
        return type.attribute("EnclosingMethod", type.type(enclosing), 0);
    }

    static void reflect(String label, Asm... classes) throws ClassNotFoundException {
        Class<?> type = new Loader(classes).loadClass("A");
        show(label, type.getModifiers());
        attempt("  declaring", type::getDeclaringClass);
        attempt("  enclosing", type::getEnclosingClass);
        attempt("  members", type::getDeclaredClasses);
        attempt("  name", type::getSimpleName);
    }

    static void innerClasses() throws ClassNotFoundException {
        Asm outer = listing("B", "A B a");
        reflect("sound", listing("A", "C A c", "A B a", "D C d", "E C e"), outer, newClass("C"));
        reflect("cycle", listing("A", "A B a", "B A b"), outer);
        reflect("cycle elsewhere", listing("A", "A B a", "C D c", "D E d", "E D e"), outer);
        reflect("cycle in the outer class", listing("A", "A B a"), listing("B", "A B a", "C D c", "D C d"));
        reflect("described twice", listing("A", "A B a", "C A c", "C A d"), outer);
        reflect("repeated row", listing("A", "A B a", "A B a").version(48), outer);
        for (String rows : new String[] {"A B a,B A b,A B a", "A B a,A B a,C D c,D C d", "C D c,D C d,A B a,A B a",
                "A B a,A B b,A B a", "A B a,A B a,A B b", "C A c,C A d,A B a,A B a"}) {
            attempt(rows, () -> new Loader(listing("A", rows.split(",")), outer).loadClass("A").getDeclaringClass());
        }
        reflect("member listed as local", listing("A", "A B a"), listing("B", "A - a"));

        Asm local = localTo("B", listing("A", "A - a"));
        reflect("local", local, listing("B", "A - a"));
        reflect("local listed as member", local, outer);
        reflect("local unlisted", local, newClass("B"));
        reflect("local to a missing class", local);
        reflect("anonymous unlisted", localTo("B", listing("A", "A - -")), newClass("B"));
        reflect("local without its row", localTo("B", listing("A")), newClass("B"));
        reflect("local without the attribute", localTo("B", newClass("A")), newClass("B"));
    }

    static Asm claiming(String host, Asm type) {
        return type.attribute("NestHost", type.type(host));
    }

    static Asm owner() {
        return newClass("Owner").field(PRIVATE | STATIC, "own", "I").method(PRIVATE | STATIC, "own()V", "return");
    }

    static final ClassLoader MOODY = new ClassLoader() {
        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (name.equals("Refused")) {
                throw new IllegalStateException("not today");
            }
            return super.findClass(name);
        }
    };

    static void intrude(String host, Asm owner) throws Throwable {
        for (String code : new String[] {"invokestatic Owner.own()V return", "getstatic Owner.own:I return"}) {
            Asm intruder = claiming(host, newClass("Intruder").function("f()V", code));
            try {
                new Loader(MOODY, intruder, owner, newClass("p/Open"), newClass("p/Closed").flags(PACKAGE))
                        .call("Intruder", "f");
            } catch (IllegalAccessError e) {
                show(host, e.getMessage().replaceAll(" @\\p{XDigit}+", ""));
            }
        }
    }

    public static void main(String[] args) throws Throwable {
        innerClasses();
        for (String host : new String[] {"Owner", "Intruder", "Absent", "p/Open", "p/Closed", "[LOwner;", "[I"}) {
            intrude(host, owner());
        }
        intrude("Refused", owner());
        intrude("p/Open", claiming("Absent", owner()));
    }
}
