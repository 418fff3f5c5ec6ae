# title: A Gradle 9.3 daemon builds two projects from Kotlin and Groovy scripts, forks their tests, and builds again
# isolated
# needs: org.junit.jupiter:junit-jupiter:5.11.0 org.junit.platform:junit-platform-launcher:1.11.0

export GRADLE_USER_HOME=$PWD/home
gradle() {
  "$TOOLS/gradle/bin/gradle" --offline --console=plain "$@" | tee /dev/stderr |
    grep -o -E '^(> Task .*|.* PASSED|BUILD [A-Z]+|[0-9]+ actionable .*|counted .*)' | sort -u
}
gradle build run
sed -i 's/one two one/one two two/' app/build.gradle
gradle build run
"$TOOLS/gradle/bin/gradle" --stop
