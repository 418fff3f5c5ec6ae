# title: `mvn package` builds two modules and forks their JUnit 5 tests

mvn --batch-mode package | tee /dev/stderr | grep -o -E 'Tests run: .*Skipped: [0-9]+|BUILD [A-Z]+'
java -cp 'words/target/*:app/target/*' app.Main one two one
