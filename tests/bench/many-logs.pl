# Writes the log on standard input again as 0001.log to 1000.log, each with a name, a date and costs of its own.
use strict;
use Compress::Zlib;
use POSIX;

my @records = map { /^# \|\d+\| (.*) \|\w+\|/ ? $1 : () } <STDIN>;
srand 1;
for my $log (1 .. 1000) {
	open my $out, ">", sprintf "%04d.log", $log or die;
	my ($count, $digest, $date) = (0, 0, strftime "%FT%T", gmtime 1.7e9 + 86400 * $log);
	for (@{[@records]}) {
		my $shift = 0.97 + rand 0.06;
		s/ date=\S+/ date=$date host.name=lab$log/ if /^machine/;
		s/(median=|ci=|(?<=\d):(?=\d+ bins))(\d+)/$1 . int $2 * $shift + 0.5/ge if /^metric .*unit=ticks /;
		s/digest=\w+/sprintf "digest=%08x", $digest/e if /^barepmu end/;
		my $text = "|" . $count++ . "| $_";
		my $crc = sprintf "%08x", crc32($text);
		$digest = crc32($crc, $digest);
		print $out "# $text |$crc|\r\n";
	}
}
