fly_test_program(test-embedding-threads SOURCES threads.c LINKS Fly)
fly_test_program(test-embedding-leaks SOURCES leaks.c LINKS Fly)
