"""One file for each board, so that they run side by side."""

import power


def test_the_answer_survives_the_oom_killer_and_a_power_cut(folder):
    power.check_oom_then_reboot("mipsel", folder)


def test_a_power_cut_leaves_a_readable_snapshot(folder):
    power.check_power_cuts("mipsel", folder)
