// modes: default
// options: -Xverify:all
import java.io.IOException;
import java.lang.module.ModuleReader;
import java.lang.module.ResolvedModule;
import java.util.List;

/** Every class of {@code java.base} and of the compiler passes format checking and verification. */
public class LibraryVerifies {
    public static void main(String[] args) throws IOException {
        for (String name : List.of("java.base", "jdk.compiler")) {
            Module module = ModuleLayer.boot().findModule(name).orElseThrow();
            ResolvedModule resolved = ModuleLayer.boot().configuration().findModule(name).orElseThrow();
            try (ModuleReader reader = resolved.reference().open()) {
                List<String> files = reader.list().filter(file -> file.matches("[^-]*\\.class")).toList();
                for (String file : files) {
                    // Reflection links a class without initialising it.
                    Class.forName(module, file.substring(0, file.length() - 6).replace('/', '.')).getFields();
                }
                System.out.println(name + ": " + files.size() + " classes linked");
            }
        }
    }
}
