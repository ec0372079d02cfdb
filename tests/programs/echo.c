/* Usage: echo STATUS TEXT. Prints TEXT and $WORD, copies stdin to stderr, exits with STATUS. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const char *word = getenv("WORD");
    printf("%s%s\n", argv[2], word ? word : "");
    for (int c; (c = getchar()) != EOF;)
        fputc(c, stderr);
    return atoi(argv[1]);
}
