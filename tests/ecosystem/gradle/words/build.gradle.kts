plugins { `java-library` }

tasks.withType<JavaCompile> { options.isFork = true }
