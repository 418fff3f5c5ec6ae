package app;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class ForkTest {
    @Test
    void theForkIsTheJavaOfJavaHome() throws Exception {
        Path running = Path.of(ProcessHandle.current().info().command().orElseThrow());
        assertEquals(Path.of(System.getenv("JAVA_HOME"), "bin/java").toRealPath(), running);
    }
}
