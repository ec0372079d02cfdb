# Splits made-up records into fields, and sums them by key.
BEGIN {
    for (i = 0; i < 300000; i++) {
        record = sprintf("host%d,%d,GET /item/%d,%s", i % 211, i, i * 7 % 5003, i % 3 ? "ok" : "no")
        split(record, field, ",")
        sub(/item/, "thing", field[3])
        sum[field[1] " " toupper(field[4])] += length(field[3])
        last[field[3]] = record
    }
    print length(sum), length(last)
}
