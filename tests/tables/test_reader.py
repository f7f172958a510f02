import numpy as np
import pytest

from srtui.engine.aiming import choose_aim
from srtui.engine.data.reader import parse_table
from srtui.engine.errors import SrtuiError
from srtui.engine.problem import pose

CLEAN = "t,y\n0.5,1200\n1.25,-4.5\n2,0.0625\n2.75,15000\n"


def read(text, encoding="utf-8"):
    return parse_table(text.encode(encoding), "data.csv")


def numbers(table):
    return {column.name: column.values.tolist() for column in table.numeric}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "    "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " ").replace(".", ","),
        CLEAN.replace("15000", '"15,000"').replace("-4.5", "−4.5"),
        CLEAN.replace(",", ";").replace(".", ",").replace("15000", "15.000"),
        CLEAN.replace("1200", "1.2D+03").replace("15000", "15 000"),
        CLEAN.replace("2,0", "# 9,9\n2,0"),
        CLEAN.replace("2,0", "t,y\n2,0"),
        CLEAN.replace("-4.5", "(4.5)").replace("1200", "１２００"),
        "t,y\n0.5 s,1200\n1.25 s,4.5-\n2s,0.0625\n2.75 s,15000\n",
        CLEAN.replace("t,y\n", "t,y\n# run 1, morning\n"),
        CLEAN.replace("t,y\n", "t,y\nseconds,Newtons\n"),
        CLEAN.replace("\n", ",\n").replace("y,", "y"),
        "# " + CLEAN.replace(",", " ").replace("y\n", "y\n# calibrated data\n"),
        "who,t,y\nA,0.5,1200\nMax,1.25,-4.5\nB,2,0.0625\nC,2.75,15000\nAvg,1,2\nSD,3,4\nn,4,4\n",
        "\ufeff" + CLEAN,
        "# " + CLEAN.replace(",", " "),
        "Run 7, by Ada\nGain,5\n\n" + CLEAN,
        CLEAN + "\nMeasured on 3 May, at 20 C\n",
        CLEAN + "Total,16195.5625\n",
        CLEAN.replace("t,y\n", "t,y\n(s),(mV)\n"),
        ",t,y\n0,0.5,1200\n1,1.25,-4.5\n2,2,0.0625\n3,2.75,15000\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    expected = {"t": [0.5, 1.25, 2, 2.75], "y": [1200, -4.5, 0.0625, 15000]}
    assert numbers(read(text)) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_units_survive_any_encoding(encoding):
    table = read("d [µm],T (°C),f/Hz,log(P)\n1,2,3,4\n5,6,7,8\n", encoding)
    assert [(column.symbol, column.unit) for column in table.columns] == [
        ("d", "µm"),
        ("T", "°C"),
        ("f", "Hz"),
        ("log_P", None),
    ]


def test_a_repeated_name_keeps_its_unit():
    table = read("L (nm),A,L (nm),A\n1,2,3,4\n5,6,7,8\n")
    assert [(c.symbol, c.unit) for c in table.columns[::2]] == [("L", "nm"), ("L_2", "nm")]


def test_any_header_gets_a_symbol_of_its_own():
    table = read("N,gamma,lambda,x 1,exp,2θ,a,a,Δt\n" + "1,2,3,4,5,6,7,8,9\n" * 3)
    symbols = [column.symbol for column in table.columns]
    assert symbols == ["N", "gamma", "lambda_", "x_1", "exp_", "x2θ", "a", "a_2", "Δt"]


def test_a_table_without_a_header_keeps_its_first_row():
    assert numbers(read("1,2\n2,4\n3,6\n")) == {"x1": [1, 2, 3], "y": [2, 4, 6]}


def test_missing_values_and_stray_words_cost_only_their_rows():
    table = read("x,y\n1,oops\n2,NA\n#N/A,1\n4,\n5,-9999\n6,2\n7,3\n8,4\n9,5\n10,inf\n")
    problem = pose(table, choose_aim(table))
    assert problem.inputs[0].values.tolist() == [6, 7, 8, 9]
    assert problem.rows_left_out == 6
    assert "-9999" in table.notes[0] and "'oops'" in table.notes[1]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "empty"),
        ("y\n1,25\n2,5\n", "'1,25' could be one number or two"),
        ("x,y\n", "no column holds numbers"),
        ("a,b\nred,green\nblue,grey\n", "no column holds numbers"),
        ("PK\x03\x04\x00\x00", "the workbook is damaged"),
        ("\x89PNG\x00\x00", "not a text table"),
        ("x;y\n1;1,234\n2;2,345\n3;3,456\n", "'1,234' could have a decimal comma"),
        ("t,n\n1,950\n2,1,200\n3,1,500\n4,2,100\n", "line 1 has 2 names, but the rows have 3"),
        ("x,y\n1,2\n2,3\n3,4,5\n4,5\n5,6\n", "line 4 does not have 2 cells"),
        ("x z y\n1 2 3\n2 3 4\n\n3 5\n4 5 6\n", "line 5 does not have 3 cells"),
        ("x,y\n1,2\n2,3\n3,4\n\nu,v\n4,5\n5,6\n", "line 6 starts a second table"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(text, complaint):
    with pytest.raises(SrtuiError, match=complaint):
        read(text)


@pytest.mark.parametrize(
    ("header", "target", "inputs", "uncertainty"),
    [
        ("x,z,y", "y", ("x", "z"), None),
        ("index,z,y", "y", ("z",), None),
        ("x,y,y_err", "y", ("x",), "y_err"),
        ("x,y,sigma_y", "y", ("x",), "sigma_y"),
        ("x,y,sigma", "y", ("x",), "sigma"),
        ("x,y,dy", "y", ("x",), "dy"),
        ("x,y,±", "y", ("x",), "±"),
        ("x,y,std dev", "y", ("x",), "std dev"),
        ("x,y_mean,y_std", "y_mean", ("x",), "y_std"),
        ("t,Volts,volts_err", "Volts", ("t",), "volts_err"),
        ("t,Range (m),Uncertainty in range (m)", "Range (m)", ("t",), "Uncertainty in range (m)"),
        ("t,do,dose", "dose", ("t", "do"), None),
        ("Vg,Id,y", "y", ("Vg", "Id"), None),
        ("x,y,x_err", "y", ("x",), None),
        ("x,sigma,y", "y", ("x", "sigma"), None),
    ],
)
def test_the_default_target_is_the_last_measurement(header, target, inputs, uncertainty):
    aim = choose_aim(read(f"{header}\n1,10,0.1\n2,25,0.2\n3,31,0.1\n4,47,0.3\n"))
    assert (aim.target, aim.inputs, aim.uncertainty) == (target, inputs, uncertainty)


def test_a_large_column_called_sigma_is_data():
    assert choose_aim(read("T,strain,sigma\n1,0.1,20\n2,0.2,40\n3,0.3,55\n")).target == "sigma"


def test_weights_follow_the_loss():
    table = read("x,y,y_err\n1,2,0.5\n2,-4,0.25\n3,5,0.1\n")
    for loss, weights in {
        None: [2, 4, 10],
        "plain": [1, 1, 1],
        "relative": [0.5, 0.25, 0.2],
    }.items():
        np.testing.assert_allclose(pose(table, choose_aim(table, loss=loss)).weights, weights)


@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("x,y,dx,dy\n1,2,0.1,0.5\n2,40,0.1,0.25\n3,50,0.1,0.1\n", [2, 4, 10]),
        ("x,y,y_err (%)\n1,2,5\n2,40,5\n3,50,10\n", [10, 0.5, 0.2]),
        ("x,y,err_lo,err_hi\n1,2,0.1,0.5\n2,40,0.1,0.2\n3,50,0.2,0.1\n", [1, 1, 1]),
        ("x,y\n1,-1e-6\n2,1\n3,1e6\n", [1, 1, 1]),
        ("x,y,,\n1,2,slope,2\n2,4,,\n3,6,,\n", [1, 1, 1]),
    ],
)
def test_the_default_weights_suit_the_table(text, weights):
    table = read(text)
    problem = pose(table, choose_aim(table))
    assert (problem.aim.target, problem.aim.inputs) == ("y", ("x",))
    np.testing.assert_allclose(problem.weights, weights)


def test_numbers_may_be_names():
    assert numbers(read("nm,300,400\n1,2,3\n4,5,6\n")) == {
        "nm": [1, 4],
        "300": [2, 5],
        "400": [3, 6],
    }
