"""The continent of each ISO 3166 country code, after the United Nations' regions.

The registries' own EU and AP are included, and withdrawn codes that old tables still hold.
"""

_COUNTRIES = {
    "Africa": """AO BF BI BJ BW CD CF CG CI CM CV DJ DZ EG EH ER ET GA GH GM GN GQ GW IO KE KM LR
        LS LY MA MG ML MR MU MW MZ NA NE NG RE RW SC SD SH SL SN SO SS ST SZ TD TF TG TN TZ UG YT ZA
        ZM ZR ZW""",
    "Antarctica": "AQ",
    "Asia": """AE AF AM AP AZ BD BH BN BT CN CY GE HK ID IL IN IQ IR JO JP KG KH KP KR KW KZ LA LB
        LK MM MN MO MV MY NP OM PH PK PS QA SA SG SY TH TJ TL TM TP TR TW UZ VN YE""",
    "Europe": """AD AL AT AX BA BE BG BY CH CS CZ DE DK EE ES EU FI FO FR GB GG GI GR HR HU IE IM IS
        IT JE LI LT LU LV MC MD ME MK MT NL NO PL PT RO RS RU SE SI SJ SK SM SU UA UK VA XK YU""",
    "North America": """AG AI AN AW BB BL BM BQ BS BZ CA CR CU CW DM DO GD GL GP GT HN HT JM KN KY
        LC MF MQ MS MX NI PA PM PR SV SX TC TT US VC VG VI""",
    "Oceania": """AS AU CC CK CX FJ FM GU HM KI MH MP NC NF NR NU NZ PF PG PN PW SB TK TO TV UM VU
        WF WS""",
    "South America": "AR BO BR BV CL CO EC FK GF GS GY PE PY SR UY VE",
}
CONTINENT_OF = {code: name for name, codes in _COUNTRIES.items() for code in codes.split()}
