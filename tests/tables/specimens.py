"""Invented files in the manner of instruments and programs, each with what it holds.

Under each text are the names of its columns of numbers, its count of rows, and its first row.
"""

N = None


def rows(form, count=6):
    return "".join(form.format(i=i, x=0.5 * i, y=1.25 * i * i) + "\n" for i in range(1, count + 1))


def comma(text):
    return text.replace(".", ",")


XY, TSV = rows("{x},{y}"), rows("{x}\t{y}")
FIRST = [0.5, 1.25]
SPECIMENS = {
    "prose above a commented header": (
        "# The values may be changed for these\n# reasons.  Usually these are minor.\n#\n"
        "# year  month    mean  days\n" + rows("  1990  {i:5}  {y:6.2f}    30"),
        ("year|month|mean|days", 6, [1990, 1, 1.25, 30]),
    ),
    "prose and no header": (
        "# Please cite us.\n# Ask before use\n" + rows("{i} {x} {y}"),
        ("x1|x2|y", 6, [1, 0.5, 1.25]),
    ),
    "a header on two commented lines": (
        "# Values change a little, now and then.\n#\n"
        "#          decimal   monthly  #days\n#             date   average\n"
        + rows("1958  {i:2}  1958.{i}00    315.{i}1     2{i}"),
        ("x1|x2|decimal date|monthly average|#days", 6, [1958, 1, 1958.1, 315.11, 21]),
    ),
    "a buoy": (
        "#YY  MM DD hh mm WDIR WSPD  WVHT   PRES\n#yr  mo dy hr mn degT m/s      m    hPa\n"
        "2020 01 01 00 00  999  1.0 99.00 9999.0\n2020 01 01 00 10  999  1.5 99.00 9999.0\n"
        + rows("2020 01 01 0{i} 00  1{i}0  {x}  1.{i}0 101{i}.2"),
        ("YY|MM|DD|hh|mm|WDIR|WSPD|WVHT|PRES", 8, [2020, 1, 1, 0, 0, N, 1, N, N]),
    ),
    "a title, dashes and stars": (
        "Land-Ocean Temperature Index (C)\n--------------------------------\n\n"
        "Year No_Smoothing  Lowess(5)\n----------------------------\n1880      *****     -0.09\n"
        + rows("188{i}     {x:6.2f}    {y:6.2f}"),
        ("Year|No_Smoothing|Lowess(5)", 7, [1880, N, -0.09]),
    ),
    "a data logger": (
        '"TOA5","Site","CR1000","1234","CR1000.Std.32","CPU:a.CR1","1","T1"\n'
        '"TIMESTAMP","RECORD","Batt","AirT"\n"TS","RN","Volts","Deg C"\n"","","Smp","Avg"\n'
        '"2021-03-04 00:00:00",0,12.5,"NAN"\n' + rows('"2021-03-04 0{i}:00:00",{i},{x},{y}'),
        ("RECORD|Batt|AirT", 7, [0, 12.5, N]),
    ),
    "a river gauge": (
        "# Provisional data\n#\nagency_cd\tsite_no\tdatetime\tflow\tflow_cd\n"
        "5s\t15s\t20d\t14n\t10s\n" + rows("USGS\t0164\t2020-01-0{i}\t{y}\tA"),
        ("site_no|flow", 6, [164, 1.25]),
    ),
    "an oscilloscope": (
        "Model,MSO2014\nFirmware Version,1.25\n\nPoint Format,Y\nHorizontal Units,S\n"
        "Horizontal Scale,0.001\nSample Interval,8e-08\nRecord Length,6\nGating,0.0% to 100.0%\n"
        "Probe Attenuation,10\nVertical Units,V\nVertical Offset,0\nVertical Scale,2\nLabel,\n"
        "TIME,CH1\n" + XY,
        ("TIME|CH1", 6, FIRST),
    ),
    "settings beside the rows": (
        "Record Length,2500,,0.5,1.25,\nSample Interval,4e-6,,1,5,\nSource,CH1,,1.5,11.25,\n"
        + rows(",,,{x},{y},", 20),
        ("x2|x4|y", 23, [2500, *FIRST]),
    ),
    "a header with more names than cells": (
        "X,CH1,Start,Increment,\nSequence,Volt,-6.0e-03,1.0e-05\n" + rows("{i},{y},"),
        ("X|CH1", 6, [1, 1.25]),
    ),
    "channels numbered": (
        "x-axis,1,2\nsecond,Volt,Volt\n" + rows("{i},{x},{y}"),
        ("x-axis|1|2", 6, [1, *FIRST]),
    ),
    "a potentiostat": (
        "Jan. 5, 2020   10:11:12\nCyclic Voltammetry\nFile: a.bin\n\nInit E (V) = 0\n"
        "Scan Rate (V/s) = 0.1\n\nSegment 1:\nEp = 0.25V\n\nPotential/V, Current/A\n\n"
        + rows("{x}, {y:.3e}"),
        ("Potential/V|Current/A", 6, FIRST),
    ),
    "tagged settings, and a tab before each row": (
        "EXPLAIN\nTAG\tCV\nVINIT\tPOTEN\t0.0E+000\tF\tInitial E (V)\nCURVE\tTABLE\t6\n"
        "\tPt\tT\tVf\tOver\n\t#\ts\tV vs. Ref.\tbits\n" + rows("\t{i}\t{x}\t{y}\t..........."),
        ("Pt|T|Vf", 6, [1, *FIRST]),
    ),
    "a spectrum between keywords": (
        "TITLE\tfilm\nDATE\t20/01/05\nXUNITS\tNANOMETERS\nYUNITS\tABSORBANCE\nFIRSTX\t  0.5\n"
        "LASTX\t  3\nNPOINTS\t     6\nXYDATA\n" + TSV + "\n##### Extended Information\n[Comments]\n"
        "Sample name\tfilm\nBand width\t2 nm\nCycles\t1\n",
        ("x1|y", 6, FIRST),
    ),
    "JCAMP": (
        "##TITLE=film\n##XUNITS=1/CM\n##XYPOINTS=(XY..XY)\n" + rows("{x}, {y}") + "##END=\n",
        ("x1|y", 6, FIRST),
    ),
    "sections": (
        "[Header]\nINFO,APPNAME,VSM,1.0\nBYAPP,VSM,2.0,1.0\n[Data]\n"
        "Comment,Time Stamp (sec),Field (Oe),Spare,Moment (emu)\n" + rows(",{i},{x},,{y}"),
        ("Time Stamp (sec)|Field (Oe)|Moment (emu)", 6, [1, *FIRST]),
    ),
    "a diffractometer": (
        '*RAS_DATA_START\n*MEAS_SCAN_STEP "0.02"\n*RAS_INT_START\n'
        + rows("{x} {y} 1.0")
        + "*RAS_INT_END\n*RAS_DATA_END\n",
        ("x1|x2|y", 6, [*FIRST, 1]),
    ),
    "a molecular dynamics plot": (
        '# made by a program\n@    title "RMSD"\n@    xaxis  label "Time (ps)"\n@TYPE xy\n'
        '@ view 0.15, 0.15, 0.75, 0.85\n@ s0 legend "Potential"\n' + rows("{x:12.6f}  {y:12.6f}"),
        ("x1|y", 6, FIRST),
    ),
    "a simulation log": (
        "LAMMPS (3 Mar 2020)\nCreated 4000 atoms\nStep Temp E_pair \n"
        + rows("{i:8} {x:12} {y:12} ")
        + "Loop time of 1.2 on 4 procs for 250 steps with 4000 atoms\n\nPair | 1.1 | 1.2 | 80.5\n",
        ("Step|Temp|E_pair", 6, [1, *FIRST]),
    ),
    "a finite element export": (
        "% Model:   a.mph\n% Dimension: 1\n% Nodes:  6\n% x                 Temperature (K)\n"
        + rows("{x:<20}{y}"),
        ("x|Temperature (K)", 6, FIRST),
    ),
    "a network analyser": (
        "! Created today\n# Hz S RI R 50\n!freq ReS11 ImS11\n" + rows("{i} {x} {y}"),
        ("freq|ReS11|ImS11", 6, [1, *FIRST]),
    ),
    "a well log": (
        "~Well\nSTRT.M  1670.0 : START\nNULL.  -999.25 : NULL VALUE\n~A  DEPTH     DT    RHOB\n"
        "      0.0  -999.25   2.00\n" + rows("{i:9.1f} {x:8.2f} {y:6.2f}"),
        ("DEPTH|DT|RHOB", 7, [0, N, 2]),
    ),
    "a testing machine": (
        'Results Table 1\n,Width,Thickness\n,(mm),(mm)\n"1","10.0","2.0"\n\n'
        "Time,Extension,Load\n(s),(mm),(N)\n" + rows('"{i}","{x}","{y}"'),
        ("Time|Extension|Load", 6, [1, *FIRST]),
    ),
    "a thermal analyser": (
        "#EXPORTTYPE:DATA ALL\n#DECIMAL:COMMA\n#SAMPLE MASS /mg:10,5\n\n"
        "##Temp./°C;Time/min;Mass/%\n" + comma(rows("{i:9.5f};{x:9.5f};{y:9.5f}")),
        ("Temp./°C|Time/min|Mass/%", 6, [1, *FIRST]),
    ),
    "names, units and comments": (
        "Time\tSignal\ns\tmV\nrun A\tsample 3\n" + TSV,
        ("Time|Signal", 6, FIRST),
    ),
    "a catalogue": (
        "#Column\tx\t(F5.2)\n\nPeriod|Vmag\nd|mag\n------|-----\n" + rows("{x:6}|{y:5}"),
        ("Period|Vmag", 6, FIRST),
    ),
    "IPAC": (
        "\\fixlen = T\n|     ra |    dec |\n| double | double |\n|    deg |    deg |\n"
        + rows(" {x:8} {y:8} "),
        ("ra|dec", 6, FIRST),
    ),
    "Markdown": ("| t | y |\n|---|--:|\n" + rows("| {x} | {y} |"), ("t|y", 6, FIRST)),
    "LaTeX": (
        "\\begin{tabular}{cc}\n\\hline\nt & y \\\\\n\\hline\n"
        + rows("{x} & {y} \\\\")
        + "\\hline\n\\end{tabular}\n",
        ("t|y", 6, FIRST),
    ),
    "R write.csv": ('"","t","y"\n' + rows('"{i}",{x},{y}'), ("t|y", 6, FIRST)),
    "R write.csv2": ('"";"t";"y"\n' + comma(rows('"{i}";{x};{y}')), ("t|y", 6, FIRST)),
    "R write.table": ('"t" "y"\n' + rows('"{i}" {x} {y}'), ("t|y", 6, FIRST)),
    "R with named rows": ('"t","y"\n' + rows('"Car {i}",{x},{y}'), ("t|y", 6, FIRST)),
    "a printed frame": ("     t      y\n" + rows("{i}  {x} {y:6}"), ("t|y", 6, FIRST)),
    "pandas saved twice": (",Unnamed: 0,t,y\n" + rows("{i},{i},{x},{y}"), ("t|y", 6, FIRST)),
    "pandas with two levels": (
        ",y,y\n,mean,max\nt,,\n" + rows("{i},{x},{y}"),
        ("t|y mean|y max", 6, [1, *FIRST]),
    ),
    "each line in quotes": ('"t,y"\n' + rows('"{x},{y}"'), ("t|y", 6, FIRST)),
    "a row of dashes for units": ("t,y\n-,-\n" + XY, ("t|y", 6, FIRST)),
    "an ocean server": (
        "time,lat,sst\nUTC,degrees_north,degree_C\n" + rows("2020-01-0{i}T00:00:00Z,{x},{y}"),
        ("lat|sst", 6, FIRST),
    ),
    "names of several words": (
        "Time from start    Mass with lid\n" + rows("{x:<18} {y}"),
        ("Time from start|Mass with lid", 6, FIRST),
    ),
    "numbers that touch": (
        " Week          SST SSTA\n" + rows(" 0{i}JAN1990     23.{i}-0.4"),
        ("SST|SSTA", 6, [23.1, -0.4]),
    ),
    "savetxt": ("# t y\n" + rows("{x:.18e} {y:.18e}"), ("t|y", 6, FIRST)),
    "savetxt with commas": ("# t,y\n" + rows("{x:.18e},{y:.18e}"), ("t|y", 6, FIRST)),
    "Excel's hint": ("sep=;\nt;y\n" + comma(rows("{x};{y}")) + ";\n;\n", ("t|y", 6, FIRST)),
    "a sheet with margins": (
        ",,,\n,Pendulum lab,,\n,,,\n,L (m),T (s),\n" + rows(",{x},{y},") + ",,,\n,Mean,18.9,\n",
        ("L (m)|T (s)", 6, FIRST),
    ),
    "a name on two lines": (
        '"Length\n(m)","Period\n(s)"\n' + XY,
        ("Length (m)|Period (s)", 6, FIRST),
    ),
    "money and percent": (
        "Rate,Price\n" + rows('{x}%,"$1,00{i}.50"'),
        ("Rate|Price", 6, [0.5, 1001.5]),
    ),
    "euros": ("Satz;Preis\n" + rows("{i},5 %;1.00{i},50 €"), ("Satz|Preis", 6, [1.5, 1001.5])),
    "quoted decimal commas": (
        "t,y\n" + comma(rows('"{x}"|"{y}"')).replace("|", ","),
        ("t|y", 6, FIRST),
    ),
    "a weather service": (
        "STATIONS_ID;MESS_DATUM;  TMK;  RSK;eor\n  44;20200101; -999;  0.0;eor\n"
        + rows("  44;2020020{i}; {x}; {y};eor"),
        ("STATIONS_ID|TMK|RSK", 7, [44, N, 0]),
    ),
    "a station with marks": (
        "Oxford\nEstimated data is marked with a * after the value.\n"
        "   yyyy  mm   tmax    rain\n              degC      mm\n   1853   1    8.4*    ---\n"
        + rows("   1854   {i}    {x}   {y:5.1f}")
        + "   1855   1    9.0    60.1  Provisional\n",
        ("yyyy|mm|tmax|rain", 8, [1853, 1, 8.4, N]),
    ),
    "Fortran": (" T  E\n" + rows(" 0.{i}0D+01  0.{i}00-100"), ("T|E", 6, [1, 1e-101])),
    "a count before the rows": ("6\n" + rows("{x} {y}"), ("x1|y", 6, FIRST)),
    "blocks for gnuplot": (
        "# t y\n" + rows("{x} {y}", 3) + "\n\n" + rows("{x} {y}", 3),
        ("t|y", 6, FIRST),
    ),
    "a log cut short": ("t,u,y\n" + rows("{i},{x},{y}") + "7,3.", ("t|u|y", 7, [1, *FIRST])),
    "a word in the first row": ("t,y\n0,OVER\n" + XY, ("t|y", 7, [0, N])),
    "limits of detection": ("t,y\n0,<0.01\n0.1,<LOD\n" + XY, ("t|y", 8, [0, N])),
    "years as names": (
        "Country,2019,2020\n" + rows("Land{i},{x},{y}"),
        ("2019|2020", 6, FIRST),
    ),
    "wavelengths as names": (
        "t (s),400.5,410.5\n" + rows("{i},{x},{y}"),
        ("t (s)|400.5|410.5", 6, [1, *FIRST]),
    ),
    "names with spaces": (
        "Time (s)   Mass of cart (kg)   Speed\n" + rows("{i:<10} {x:<19} {y}"),
        ("Time (s)|Mass of cart (kg)|Speed", 6, [1, *FIRST]),
    ),
    "tabs that align": ("t\t\ty\n" + rows("{x}\t\t{y}") + "10000.25\t7\n", ("t|y", 7, FIRST)),
    "tabs above spaces": ("t\ty\n" + rows("{x}  {y}"), ("t|y", 6, FIRST)),
    "spaces above tabs": ("t y\n" + TSV, ("t|y", 6, FIRST)),
    "labels and no header": (rows("run{i},{x},{y}"), ("x2|y", 6, FIRST)),
    "NIST": (
        "Model:  y = b1*x\n\n  b1 =   500     250     2.38E+02  2.7E+00\n"
        "  b2 =  0.0001  0.0005   5.50E-04  7.2E-06\n\nDegrees of Freedom:    12\n\n"
        "Data:   y               x\n" + rows("     {x:5.2f}E0      {y:5.2f}E0"),
        ("y|x", 6, FIRST),
    ),
    "columns listed above": (
        "# Column 1: time (s)\n# Column 2: flux (Jy)\n" + rows("{x} {y}"),
        ("time (s)|flux (Jy)", 6, FIRST),
    ),
    "a marked end of the preamble": (
        "-BEGIN HEADER-\nLocation: Latitude  40.1   Longitude -3.5\n"
        "The value for missing source data: -999\n-END HEADER-\nYEAR,DOY,T2M\n2020,0,-999\n"
        + rows("2020,{i},{y}"),
        ("YEAR|DOY|T2M", 7, [2020, 0, N]),
    ),
    "a site above the names": (
        "Source,ID,Latitude,Longitude\nNSRDB,1234,39.7,-105.2\nYear,Hour,GHI,DNI\n"
        + rows("2020,{i},{x},{y}"),
        ("Year|Hour|GHI|DNI", 6, [2020, 1, *FIRST]),
    ),
    "a span of years above the rows": (
        "  1948  1953\n"
        + rows(" 194{i}  {x:6.2f}  {y:6.2f}  0.10")
        + "  -99.99\n  An index from a lab\n",
        ("x1|x2|x3|y", 6, [1941, *FIRST, 0.1]),
    ),
    "a plate reader's temperatures": (
        "Software Version\t3.04\n\nTime\tT° 600\tA1\n"
        + rows("0:0{i}:00\t37.0\t{y}")
        + "\nResults\nMax V\t1.2\n",
        ("T° 600|A1", 6, [37, 1.25]),
    ),
}
