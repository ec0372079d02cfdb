/* Allocates from deep inside many parts of libc, for the ABIs that have no stock programs. */
#define _FILE_OFFSET_BITS 64

#include "tests/programs/program.h"

#include <dirent.h>
#include <glob.h>
#include <iconv.h>
#include <locale.h>
#include <pthread.h>
#include <regex.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static void match_patterns(void)
{
    static const char *const patterns[] = { "^(a|b)*c{2,4}[[:digit:]]+$", "(x+)(y?)\\1",
                                            "[^a-f]." };
    for (unsigned i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        regex_t regex;
        regmatch_t groups[3];
        require(!regcomp(&regex, patterns[i], REG_EXTENDED | REG_ICASE));
        require(regexec(&regex, "ababccc42 xxyxx", 3, groups, 0) <= REG_NOMATCH);
        regfree(&regex);
    }
}

static void list_files(void)
{
    glob_t found;
    require(!glob("/e[st]*/{,.}*", GLOB_NOCHECK, NULL, &found));
    globfree(&found);
    struct dirent **names;
    int count = scandir("/", &names, NULL, alphasort);
    require(count > 0);
    while (count--)
        free(names[count]);
    free(names);
}

static void format_text(void)
{
    char *text, *line = NULL;
    size_t size, capacity = 0;
    FILE *stream = open_memstream(&text, &size);
    for (int i = 0; i < 40; i++)
        fprintf(stream, "%300d %.200f\n", i, i / 7.0);
    fclose(stream);
    stream = fmemopen(text, size, "r");
    while (getline(&line, &capacity, stream) > 0) {
        char *word;
        require(sscanf(line, "%ms", &word) == 1);
        free(word);
    }
    fclose(stream);
    free(line);
    free(text);
}

static int compare_copies(const void *a, const void *b)
{
    char *copy = keep(strdup(a));
    int order = strcmp(copy, b);
    free(copy);
    return order;
}

static void build_tree(void)
{
    void *root = NULL;
    for (int i = 0; i < 30; i++) {
        char *key;
        require(asprintf(&key, "%d", i * 7919 % 101) > 0);
        tsearch(key, &root, compare_copies);
    }
    tdestroy(root, free);
}

static void *tour(void *unused)
{
    match_patterns();
    list_files();
    format_text();
    build_tree();
    return unused;
}

static void at_exit(void)
{
    tour(NULL);
}

int main(void)
{
    setlocale(LC_ALL, "C.UTF-8");
    tzset();
    keep(iconv_open("UTF-8", "UCS-2"));
    atexit(at_exit);
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        require(!pthread_create(&threads[i], NULL, tour, NULL));
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
