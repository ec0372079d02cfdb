# Counts and sorts made-up words, as a script that digests a log would.
use strict;
use warnings;

my $state = 1;
sub draw { $state = ($state * 1103515245 + 12345) % 2147483648; return ($state >> 8) % shift }

my $total = 0;
for my $round (1 .. 12) {
    my %seen;
    for (1 .. 12000) {
        my $line = join ' ', map { 'w' . draw(9000) . 'x' x draw(20) } 1 .. 5;
        my ($first, @others) = split / /, $line;
        push @{ $seen{$first} }, { line => $line, others => [@others] };
    }
    $total += length join ',', map { "$_=" . @{ $seen{$_} } } sort keys %seen;
}
print "$total\n";
