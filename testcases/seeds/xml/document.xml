<?xml version="1.0"?>
<a b="c"><!-- d --><e/>f&amp;<![CDATA[g]]></a>
