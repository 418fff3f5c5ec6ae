# title: The Kotlin 2.4 compiler builds a program, which runs
# needs: org.jetbrains.kotlin:kotlin-compiler:2.4.21

library=$(echo "$JARS"/*.kotlin-stdlib-2*.jar)
java -cp "$JARS/*" org.jetbrains.kotlin.cli.jvm.K2JVMCompiler -no-stdlib -no-reflect -cp "$library" -d classes Shapes.kt
sha256sum classes/*.class
java -cp "classes:$library" ShapesKt
